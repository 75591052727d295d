#include "common/records/vocabulary.h"

const char *const role_names[ROLE_UNKNOWN + 1] = {
    [ROLE_SERVER] = "server", [ROLE_CLIENT] = "client", [ROLE_INJECTOR] = "injector"};

const char *const op_kind_names[OP_KINDS + 1] = {[OP_READ] = "read", [OP_WRITE] = "write"};

const char *const record_type_names[RECORD_UNKNOWN + 1] = {
    [RECORD_START] = "start",       [RECORD_LISTEN] = "listen",         [RECORD_CONN] = "conn",
    [RECORD_INTERVAL] = "interval", [RECORD_CORRUPTION] = "corruption", [RECORD_FAULT] = "fault",
    [RECORD_ERROR] = "error",       [RECORD_SUMMARY] = "summary",       [RECORD_STATE] = "state",
    [RECORD_BRIEF] = "brief",       [RECORD_TALLY] = "tally",
};

const char *const conn_event_names[CONN_EVENT_UNKNOWN + 1] = {
    [CONN_EVENT_CONNECTED] = "connected",
    [CONN_EVENT_MOVING] = "moving",
    [CONN_EVENT_STALLED] = "stalled",
    [CONN_EVENT_FAILED] = "failed",
    [CONN_EVENT_CONNECT_FAILED] = "connect_failed",
    [CONN_EVENT_CLOSED] = "closed",
    [CONN_EVENT_OVERTAKEN] = "overtaken",
};

const char *const close_reason_names[CLOSE_UNKNOWN + 1] = {
    [CLOSE_END_OF_RUN] = "end of run", [CLOSE_CHURN] = "churn", [CLOSE_GOODBYE] = "goodbye"};

const char *const exit_status_names[STATUS_UNKNOWN + 1] = {
    [STATUS_OK] = "OK",
    [STATUS_RUN_TIME] = "run-time exceeded",
    [STATUS_SIGNAL] = "run-time terminated by signal",
    [STATUS_RETRIES] = "connection retries exceeded",
    [STATUS_CORRUPTION] = "data corruption",
    [STATUS_FLAGS_DIFFER] = "flags differ from the server's",
    [STATUS_CANNOT_LISTEN] = "cannot listen",
    [STATUS_UCX_FAILED] = "UCX failed",
    [STATUS_NO_MEMORY] = "out of memory",
};

const char *const fault_state_names[FAULT_STATE_UNKNOWN + 1] = {
    [FAULT_APPLIED] = "applied",         [FAULT_CONFIRMED] = "confirmed",
    [FAULT_REVERTED] = "reverted",       [FAULT_RESTORED] = "restored",
    [FAULT_NOT_APPLIED] = "not_applied", [FAULT_NOT_RESTORED] = "not_restored",
};

const char *const ended_by_names[ENDED_BY_UNKNOWN + 1] = {
    [ENDED_BY_SELF] = "self",
    [ENDED_BY_STOP] = "stop",
    [ENDED_BY_KILL] = "kill",
    [ENDED_BY_FAULT] = "fault",
};

const char *const stop_reason_names[STOP_UNKNOWN + 1] = {
    [STOP_NONE] = "",       [STOP_INTERRUPTED] = "interrupted",
    [STOP_CRASH] = "crash", [STOP_CORRUPTION] = "corruption",
    [STOP_RIG] = "rig",     [STOP_FAILURE] = "failure",
};

int name_index(const char *const names[], const char *name)
{
    int index = 0;

    while (names[index] && strcmp(names[index], name) != 0)
        index++;
    return index;
}

enum record_type record_type_of(const json_t *record)
{
    return name_index(record_type_names, field_text(record, "type"));
}

enum conn_event conn_event_of(const json_t *record)
{
    return name_index(conn_event_names, field_text(record, "event"));
}

enum close_reason close_reason_of(const json_t *record)
{
    return name_index(close_reason_names, field_text(record, "reason"));
}

enum fault_state fault_state_of(const json_t *record)
{
    return name_index(fault_state_names, field_text(record, "state"));
}

enum stop_reason stop_reason_of(const json_t *manifest)
{
    return name_index(stop_reason_names, field_text(manifest, "stopped_early"));
}

double record_total(const json_t *record, const char *counter)
{
    double total = 0;

    for (int kind = 0; kind < OP_KINDS; kind++)
        total += field_amount(json_object_get(record, op_kind_names[kind]), counter);
    return total;
}
