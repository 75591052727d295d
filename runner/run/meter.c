#include "runner/run/meter.h"

#include "common/records/vocabulary.h"

#define STOCK_REPORT "[DEMO] total min:"
#define LATENESS 0.5 /* for a client to notice something, and for its record to get here */
#define MOST_CONNECTIONS (1 << 20)

void meter_reset(struct traffic_meter *meter)
{
    free(meter->conns);
    *meter = (struct traffic_meter){0};
}

static void begin(struct traffic_meter *meter, size_t count, double now)
{
    double watched_from = meter->watched_from;

    meter_reset(meter);
    meter->watched_from = watched_from;
    meter->last_report = now;
    meter->stall_time = INFINITY;
    meter->conns = xcalloc(count, sizeof(*meter->conns));
    meter->count = count;
    for (size_t i = 0; i < count; i++)
        meter->conns[i].since = now;
}

static void set_up(struct meter_conn *conn, bool up, double now)
{
    if (conn->up != up)
        conn->since = now;
    conn->up = up;
}

/* `all_moved` proves something only if the report covers no time from before the watch. */
static void add_report(struct traffic_meter *meter, bool all_moved, double now)
{
    if (all_moved && meter->last_report >= meter->watched_from) {
        meter->has_moved = true;
        for (size_t i = 0; i < meter->count; i++)
            meter->conns[i].proven = true;
    }
    meter->last_report = now;
    meter->owes_report = false;
}

static void add_start(struct traffic_meter *meter, const json_t *record, double now)
{
    double count = 0;

    FOR_EACH_ITEM(server, json_object_get(record, "servers"))
        count += field_amount(server, "connections");
    begin(meter, (size_t)fmin(count, MOST_CONNECTIONS), now);
    meter->interval = field_amount(record, "interval");
    if (json_object_get(record, "stall_time"))
        meter->stall_time = field_amount(record, "stall_time");
}

static void add_conn(struct traffic_meter *meter, const json_t *record, double now)
{
    size_t index = (size_t)field_integer(record, "conn");
    enum conn_event event = conn_event_of(record);

    if (index >= meter->count || event == CONN_EVENT_UNKNOWN)
        return;

    struct meter_conn *conn = &meter->conns[index];

    if (event == CONN_EVENT_CONNECTED && !conn->has_connected) {
        conn->has_connected = true;
        meter->last_step = now;
    } else if (event == CONN_EVENT_MOVING) {
        conn->proven = meter->has_moved = true;
    } else if (event == CONN_EVENT_FAILED) {
        conn->proven = false;
    } else if (event == CONN_EVENT_CLOSED && conn->up && conn->since >= meter->watched_from) {
        /* Churn may close it before it is given any work. */
        conn->proven = true;
    }
    conn->allowed = field_amount(record, "backlog") >= RECORD_UNBOUNDED
                        ? field_amount(record, "bytes_in_flight") / LEAST_RATE
                        : 0;
    set_up(conn, event == CONN_EVENT_CONNECTED || event == CONN_EVENT_MOVING, now);
}

static void add_interval(struct traffic_meter *meter, const json_t *record, double now)
{
    double seconds = field_amount(record, "seconds");
    bool all_moved = true;

    meter->bytes_per_second = seconds > 0 ? record_total(record, "bytes") / seconds : 0;
    FOR_EACH_ITEM(peer, json_object_get(record, "peers")) {
        if (field_amount(peer, "min_ops") == 0)
            all_moved = false;
    }
    add_report(meter, all_moved && !json_array_size(json_object_get(record, "stalled")), now);
}

void meter_add_record(struct traffic_meter *meter, const json_t *record, double now)
{
    enum record_type type = record_type_of(record);

    if (type == RECORD_START)
        add_start(meter, record, now);
    else if (type == RECORD_CONN)
        add_conn(meter, record, now);
    else if (type == RECORD_INTERVAL)
        add_interval(meter, record, now);
    /* The start record is written before UCX is set up. */
    if (type != RECORD_START && meter->last_step == 0)
        meter->last_step = now;
}

static double number_after(const char *line, const char *label)
{
    const char *at = strstr(line, label);

    return at ? strtod(at + strlen(label), NULL) : 0;
}

/* A stock client's connections count as one, which is up if they all moved in its last report. */
void meter_add_line(struct traffic_meter *meter, const char *line, double now)
{
    if (!meter->conns) {
        begin(meter, 1, now);
        meter->last_step = now;
    }
    if (!strstr(line, STOCK_REPORT))
        return;

    bool all_moved = number_after(line, STOCK_REPORT) > 0;

    meter->bytes_per_second =
        (number_after(line, "| read ") + number_after(line, "| write ")) * (1 << 20);
    set_up(meter->conns, all_moved, now);
    add_report(meter, all_moved, now);
}

/* A client that is itself held up tells of no stall. */
static bool is_overdue(const struct traffic_meter *meter, double now)
{
    return meter->interval > 0 && now - meter->last_report > meter->interval + LATENESS;
}

double meter_speed(const struct traffic_meter *meter, double now)
{
    return is_overdue(meter, now) ? 0 : meter->bytes_per_second;
}

void meter_watch(struct traffic_meter *meter, double now)
{
    meter->watched_from = now;
    meter->owes_report = is_overdue(meter, now);
    for (size_t i = 0; i < meter->count; i++)
        meter->conns[i].proven = false;
}

void meter_watch_stopped(struct traffic_meter *meter, double now)
{
    meter->owes_report = is_overdue(meter, now);
    for (size_t i = 0; i < meter->count; i++) {
        if (!meter->conns[i].up)
            meter->conns[i].proven = false;
    }
}

/* One that has been up for longer than it takes to tell of a stall is moving, or idle. */
static bool works(const struct traffic_meter *meter, const struct meter_conn *conn, double now)
{
    double quiet = now - fmax(conn->since, meter->watched_from);

    return conn->proven || (conn->up && quiet > meter->stall_time + LATENESS);
}

bool meter_flows(const struct traffic_meter *meter, double now)
{
    for (size_t i = 0; i < meter->count; i++) {
        if (!works(meter, &meter->conns[i], now))
            return false;
    }
    return meter->has_moved && !meter->owes_report;
}

double meter_allowed(const struct traffic_meter *meter)
{
    double allowed = 0;

    for (size_t i = 0; i < meter->count; i++)
        allowed = fmax(allowed, meter->conns[i].allowed);
    return allowed;
}

double meter_stopped_since(const struct traffic_meter *meter, double now)
{
    double since = meter->owes_report ? meter->last_report + meter->interval : now;

    for (size_t i = 0; i < meter->count; i++) {
        const struct meter_conn *conn = &meter->conns[i];

        if (!conn->up && !conn->proven)
            since = fmin(since, conn->since);
    }
    return since;
}
