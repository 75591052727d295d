/*
 * The words of records and of run.json (docs/records.md), for those who write them and those who
 * read them. Each table of names is indexed by its enum and ends in a NULL, at the enum's last
 * value. The getters return that value for a word that is absent, or is a later release's.
 */
#pragma once

#include "common/records/fields.h"

enum role {
    ROLE_SERVER,
    ROLE_CLIENT,
    ROLE_INJECTOR,
    ROLE_UNKNOWN,
};

#define TRAFFIC_ROLES ROLE_INJECTOR /* how many roles io_demo has */

/* Counters are arrays over it, and records have a field for each, under its name. */
enum op_kind {
    OP_READ,
    OP_WRITE,
    OP_KINDS,
};

enum record_type {
    RECORD_START,
    RECORD_LISTEN,
    RECORD_CONN,
    RECORD_INTERVAL,
    RECORD_CORRUPTION,
    RECORD_FAULT,
    RECORD_ERROR,
    RECORD_SUMMARY,
    RECORD_STATE,
    RECORD_BRIEF,
    RECORD_TALLY,
    RECORD_UNKNOWN,
};

enum conn_event {
    CONN_EVENT_CONNECTED,
    CONN_EVENT_MOVING,
    CONN_EVENT_STALLED,
    CONN_EVENT_FAILED,
    CONN_EVENT_CONNECT_FAILED,
    CONN_EVENT_CLOSED,
    CONN_EVENT_OVERTAKEN,
    CONN_EVENT_UNKNOWN,
};

/* Why a client failed a connection, if that was its own deadline and no error from UCX. */
#define REASON_DEADLINE "timeout for replies"

/* JSON has no infinity. */
#define RECORD_UNBOUNDED 1e9

/* Bytes a second that a link is taken to carry at least, where nothing has shown its speed. */
#define LEAST_RATE (8 * 1048576.0)

/* Why a connection was closed on purpose. */
enum close_reason {
    CLOSE_END_OF_RUN,
    CLOSE_CHURN,
    CLOSE_GOODBYE,
    CLOSE_UNKNOWN,
};

/* Why io_demo ended, in its summary and its exit line. Stock's io_demo shares the first four. */
enum exit_status {
    STATUS_OK,
    STATUS_RUN_TIME,
    STATUS_SIGNAL,
    STATUS_RETRIES,
    STATUS_CORRUPTION,
    STATUS_FLAGS_DIFFER,
    STATUS_CANNOT_LISTEN,
    STATUS_UCX_FAILED,
    STATUS_NO_MEMORY,
    STATUS_UNKNOWN,
};

/* Each of the first four is also the name of the field that says when it was reached. */
enum fault_state {
    FAULT_APPLIED,
    FAULT_CONFIRMED,
    FAULT_REVERTED,
    FAULT_RESTORED,
    FAULT_NOT_APPLIED,
    FAULT_NOT_RESTORED,
    FAULT_STATE_UNKNOWN,
};

enum ended_by {
    ENDED_BY_SELF,
    ENDED_BY_STOP, /* it was asked to, at the end */
    ENDED_BY_KILL, /* it ignored that */
    ENDED_BY_FAULT,
    ENDED_BY_UNKNOWN,
};

/* Why io_run stopped a run early. */
enum stop_reason {
    STOP_NONE,
    STOP_INTERRUPTED,
    STOP_CRASH,
    STOP_CORRUPTION,
    STOP_RIG,
    STOP_FAILURE, /* the analyzer is certain of one */
    STOP_UNKNOWN,
};

extern const char *const role_names[];
extern const char *const op_kind_names[];
extern const char *const record_type_names[];
extern const char *const conn_event_names[];
extern const char *const close_reason_names[];
extern const char *const exit_status_names[];
extern const char *const fault_state_names[];
extern const char *const ended_by_names[];
extern const char *const stop_reason_names[];

enum record_type record_type_of(const json_t *record);
enum conn_event conn_event_of(const json_t *record);
enum close_reason close_reason_of(const json_t *record);
enum fault_state fault_state_of(const json_t *record);
enum stop_reason stop_reason_of(const json_t *manifest);

/* The index of a name in one of the tables. */
int name_index(const char *const names[], const char *name);

/* The "ops" or the "bytes" of an interval or a summary, over all kinds of operation. */
double record_total(const json_t *record, const char *counter);
