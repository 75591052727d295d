/*
 * Outages from records. A connection's own events time them to the millisecond. The intervals are a
 * second witness, for a client that hangs or stops submitting without saying so.
 */
#include "analyzer/model/traffic.h"

#define CONNECTIONS_MAX (1 << 20)

static void connection_down(struct connection *connection, struct place since, bool deliberate)
{
    if (connection->down)
        return;
    connection->down = true;
    connection->deliberate = deliberate;
    connection->since = since;
    connection->detected = NAN;
}

static void end_outage(struct traffic *traffic, struct connection *connection, double until,
                       bool open)
{
    struct flow *flow = &traffic->peers[connection->peer];
    struct outage outage = {.peer = flow->peer,
                            .conn = (int)(connection - traffic->connections),
                            .since = connection->since,
                            .detected = connection->detected,
                            .until = until,
                            .open = open,
                            .deliberate = connection->deliberate};

    outage_attribute(traffic, &outage);
    flow->shown = fmax(flow->shown, outage.healthy);
    connection->down = false;
}

static void add_connections(struct traffic *traffic, struct place place,
                            const struct peer_counts *server)
{
    struct flow *flow = traffic_peer(traffic, text_of(server->peer));
    size_t total =
        (size_t)fmin((double)traffic->connection_count + server->connections, CONNECTIONS_MAX);

    if (!flow)
        return;
    traffic->connections = xreallocarray(traffic->connections, total, sizeof(struct connection));
    while (traffic->connection_count < total) {
        struct connection *connection = &traffic->connections[traffic->connection_count++];

        *connection = (struct connection){.peer = (uint32_t)(flow - traffic->peers)};
        connection_down(connection, place, true);
    }
}

void traffic_record_start(struct traffic *traffic, const struct event *event)
{
    if (!isnan(event->start.stall_time))
        traffic->stall_time = event->start.stall_time;
    if (!traffic->from_records) {
        traffic->from_records = true;
        flow_moved(&traffic->all, event->place);
        for (size_t i = 0; i < event->peer_count; i++)
            add_connections(traffic, event->place, &event->peers[i]);
    } else {
        /* It was killed, and has been started again. */
        for (size_t i = 0; i < traffic->connection_count; i++) {
            struct connection *connection = &traffic->connections[i];

            connection_down(connection, traffic->last, false);
            connection->detected = fmin(connection->detected, event->place.time);
        }
    }
    traffic->last = event->place;
}

void traffic_record_conn(struct traffic *traffic, const struct event *event)
{
    struct place since = event->place;
    double time = event->place.time;

    traffic->last = event->place;
    if (!(event->conn.number >= 0 && event->conn.number < (double)traffic->connection_count))
        return;

    struct connection *connection = &traffic->connections[(size_t)event->conn.number];

    since.time = fmin(time, event->conn.since);
    if (event->conn.what == CONN_EVENT_MOVING) {
        traffic->first_io = fmin(traffic->first_io, time);
        if (connection->down)
            end_outage(traffic, connection, time, false);
    } else if (event->conn.what == CONN_EVENT_STALLED) {
        connection_down(connection, since, false);
    } else if (event->conn.what == CONN_EVENT_FAILED) {
        connection_down(connection, since, false);
        connection->detected = fmin(connection->detected, time);
    } else if (event->conn.what == CONN_EVENT_CLOSED && event->conn.reason != CLOSE_END_OF_RUN) {
        connection_down(connection, event->place, true);
    }
}

/* Reports on a timer prove only that nothing moved from one with data to the start of the next. */
static void follow_flow(struct traffic *traffic, struct flow *flow, const struct event *event,
                        double ops)
{
    struct outage outage = flow_outage(flow, event->interval.sample.from);

    if (!ops) {
        flow->idle = true;
        return;
    }
    outage_show(traffic, &outage);
    flow_moved(flow, event->place);
}

/* A client that is paused cannot see its own stall. All that shows is a report that comes late. */
static bool is_late(struct traffic *traffic, const struct event *event)
{
    const struct sample *sample = &event->interval.sample;
    struct outage outage = {
        .conn = -1, .since = event->place, .detected = NAN, .until = sample->to, .estimated = true};

    if (sample->to - sample->from < traffic->interval + traffic->stall_time)
        return false;
    outage.since.time = sample->from;
    outage_attribute(traffic, &outage);
    for (size_t i = 0; i < traffic->peer_count; i++)
        traffic->peers[i].shown = fmax(traffic->peers[i].shown, outage.healthy);
    return true;
}

/* They come in the same order each time, so a search is seldom needed. */
static struct flow *peer_at(struct traffic *traffic, size_t index, const char *name)
{
    if (index < traffic->peer_count && !strcmp(traffic->peers[index].peer, name))
        return &traffic->peers[index];
    return traffic_peer(traffic, text_of(name));
}

void traffic_record_interval(struct traffic *traffic, const struct event *event, bool whole)
{
    const struct sample *sample = &event->interval.sample;
    bool all_moving = sample->ops && !event->interval.some_stalled && !is_late(traffic, event);

    traffic->last = event->place;
    if (sample->ops)
        traffic->first_io = fmin(traffic->first_io, sample->to);
    if (whole)
        traffic_sample(traffic, sample, all_moving);
    for (size_t i = 0; i < event->peer_count; i++) {
        struct flow *flow = peer_at(traffic, i, event->peers[i].peer);

        if (!flow)
            break;
        follow_flow(traffic, flow, event, event->peers[i].ops);
        if (whole)
            pace_add(traffic, flow, sample, event->peers[i].ops, event->peers[i].bytes);
    }
}

void traffic_finish_records(struct traffic *traffic, double end)
{
    for (size_t i = 0; i < traffic->connection_count; i++) {
        struct connection *connection = &traffic->connections[i];
        double since = connection->since.time;
        bool under_fault = history_healthy(traffic->history, since, end) < end - since - 1e-3;

        if (connection->down &&
            (since < end - TEARDOWN || (under_fault && !connection->deliberate)))
            end_outage(traffic, connection, end, true);
    }
    for (size_t i = 0; i < traffic->peer_count; i++) {
        const struct flow *flow = &traffic->peers[i];
        struct outage outage = flow_outage(flow, end);

        outage.open = true;
        if (flow->idle || end - flow->moved.time > cadence_overdue(traffic->interval))
            outage_show(traffic, &outage);
    }
}
