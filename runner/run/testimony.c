#include "runner/run/testimony.h"

#define FRAMES_MOST 100

void testimony_take_line(struct testimony *testimony, const char *line)
{
    if (!strncmp(line, "====", 4))
        testimony->in_backtrace = strstr(line, " backtrace ") && !testimony->frames.count;
    else if (testimony->in_backtrace && *line != '[' && testimony->frames.count < FRAMES_MOST)
        strlist_addf(&testimony->frames, "%.1000s", line);
}

static void take_conn(struct testimony *testimony, enum role role, json_t *record)
{
    AUTO_FREE char *number = xasprintf("%lld", field_integer(record, "conn"));
    enum conn_event event = conn_event_of(record);

    if (!testimony->connections)
        testimony->connections = json_object();
    /* A server does not use a number again. */
    if (role == ROLE_SERVER && event != CONN_EVENT_CONNECTED && event != CONN_EVENT_OVERTAKEN)
        json_object_del(testimony->connections, number);
    else
        json_object_set(testimony->connections, number, record);
}

void testimony_take_record(struct testimony *testimony, enum role role, json_t *record)
{
    enum record_type type = record_type_of(record);

    if (type == RECORD_INTERVAL) {
        json_decref(testimony->interval);
        testimony->interval = json_incref(record);
    } else if (type == RECORD_CONN) {
        take_conn(testimony, role, record);
    } else if (type == RECORD_STATE && testimony->states && !testimony->answered) {
        testimony->answered = json_object_get(record, "connections");
        if (!testimony->answered)
            json_array_append(testimony->states, record);
    }
}

void testimony_expect(struct testimony *testimony)
{
    json_decref(testimony->states);
    testimony->states = json_array();
    testimony->answered = false;
}

static void print_state(const json_t *state, FILE *out)
{
    const char *reason = field_text(state, "reason");

    fprintf(out, "\nConnection %lld with %s: %s%s%s; %lld operations in flight, %lld succeeded\n",
            field_integer(state, "conn"), field_text(state, "peer"), field_text(state, "state"),
            *reason ? " for: " : "", reason, field_integer(state, "in_flight"),
            field_integer(state, "succeeded"));
    FOR_EACH_ITEM(io, json_object_get(state, "oldest"))
        fprintf(out, "  %s %lld of %lld bytes, %.3f s old, waits for %s\n", field_text(io, "op"),
                field_integer(io, "sn"), field_integer(io, "size"), field_amount(io, "age"),
                field_text(io, "awaits"));
    fputs(field_text(state, "endpoint"), out);
}

static void print_last_records(const struct testimony *testimony, FILE *out)
{
    const json_t *interval = testimony->interval;
    const char *number;
    json_t *record;

    fputs("\nIt gave no account of its state. By its last records:\n", out);
    json_object_foreach(testimony->connections, number, record)
        fprintf(out, "Connection %s with %s: %s at %.3f %s\n", number, field_text(record, "peer"),
                field_text(record, "event"), field_amount(record, "t"),
                field_text(record, "reason"));
    if (interval)
        fprintf(out, "At %.3f, %lld operations in flight\n", field_amount(interval, "t"),
                field_integer(interval, "in_flight"));
    FOR_EACH_ITEM(line, json_object_get(interval, "ledger")) {
        if (field_integer(line, "in_flight"))
            fprintf(out, "  %lld %ss of %lld bytes or more, the oldest %.3f s old\n",
                    field_integer(line, "in_flight"), field_text(line, "op"),
                    field_integer(line, "min_size"), field_amount(line, "oldest"));
    }
}

void testimony_print(const struct testimony *testimony, FILE *out)
{
    FOR_EACH_ITEM(state, testimony->states)
        print_state(state, out);
    if (!testimony->answered && (testimony->interval || testimony->connections))
        print_last_records(testimony, out);
}

void testimony_clear(struct testimony *testimony)
{
    strlist_free(&testimony->frames);
    json_decref(testimony->interval);
    json_decref(testimony->connections);
    json_decref(testimony->states);
    *testimony = (struct testimony){0};
}
