/*
 * Outages from records. A connection's own events time them to the millisecond. The intervals are a
 * second witness, for a client that hangs or stops submitting without saying so.
 */
#include "analyzer/model/traffic.h"

#define CONNECTIONS_MAX (1 << 20)
#define HANDSHAKE_SECONDS 0.01 /* each of those that wait their turn, at worst */

/* The outage that the connection is in. A new one is no pause until it is said to be. */
static struct outage *connection_down(struct traffic *traffic, struct connection *connection,
                                      struct place since, bool deliberate)
{
    if (!connection->down)
        connection->outage = (struct outage){
            .peer = traffic->peers[connection->peer].peer,
            .conn = (int)(connection - traffic->connections),
            .since = since,
            .failed = NAN,
            .paused = NAN,
            .deliberate = deliberate,
            .over_tcp = connection->over_tcp,
            .standing = connection->standing,
        };
    connection->down = true;
    connection->idle_since = NAN;
    return &connection->outage;
}

static void end_outage(struct traffic *traffic, struct connection *connection, double until,
                       bool open)
{
    struct flow *flow = &traffic->peers[connection->peer];
    struct outage *outage = &connection->outage;

    outage->until = until;
    outage->open = open;
    /* A handshake queues behind those of others, and behind their data. */
    if (outage->in_handshake)
        outage->allowed += HANDSHAKE_SECONDS * (double)traffic->connection_count +
                           (traffic->last_stall > outage->since.time ? traffic->last_allowed : 0);
    outage_attribute(traffic, outage);
    flow->shown = fmax(flow->shown, outage->healthy);
    /* A large transfer on a slow link was traffic, if it got through. */
    connection->down_for +=
        fmax(0, until - outage->since.time - (open ? outage->slack : outage->allowed));
    connection->down = false;
}

/* One that had been given work since it connected would have moved or stalled by then. */
static void end_outage_if_idle(struct traffic *traffic, struct connection *connection, double time)
{
    if (connection->down && connection->idle_since + 2 * traffic->stall_time < time)
        end_outage(traffic, connection, connection->idle_since, false);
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

        *connection = (struct connection){.peer = (uint32_t)(flow - traffic->peers),
                                          .standing = flow->standing,
                                          .over_tcp = true};
        connection_down(traffic, connection, place, true);
    }
}

void traffic_record_start(struct traffic *traffic, const struct event *event)
{
    struct place killed = traffic->last;
    size_t started = history_started(traffic->history, event->place.time);

    if (!isnan(event->start.stall_time))
        traffic->stall_time = event->start.stall_time;
    traffic->last = event->place;
    if (!traffic->from_records) {
        traffic->from_records = true;
        traffic->ready = INFINITY;
        traffic->started = event->place.time;
        flow_moved(&traffic->all, event->place);
        for (size_t i = 0; i < event->peer_count; i++)
            add_connections(traffic, event->place, &event->peers[i]);
        return;
    }
    /* It was killed, and has been started again. */
    if (started)
        killed.time = fmax(killed.time, traffic->history->faults[started - 1].start);
    for (size_t i = 0; i < traffic->connection_count; i++) {
        struct connection *connection = &traffic->connections[i];

        end_outage_if_idle(traffic, connection, killed.time);

        struct outage *outage = connection_down(traffic, connection, killed, false);

        outage->failed = fmin(outage->failed, event->place.time);
    }
}

static void note_up(struct traffic *traffic, struct connection *connection, double time)
{
    if (!connection->has_been_up && ++traffic->connections_up == traffic->connection_count)
        traffic->ready = time;
    connection->has_been_up = true;
}

static void take_connected(struct traffic *traffic, struct connection *connection,
                           const struct event *event)
{
    const struct path *to_server = &traffic->peers[connection->peer].standing.path;

    connection->standing.path = path_of_lanes(traffic->history->manifest, *to_server, event);
    connection->standing.connected = connection->idle_since = event->place.time;
    connection->over_tcp = !lanes_leave_tcp(event);
    traffic->reconnects += connection->has_been_up;
    traffic->uses_rdma |= !connection->over_tcp;
    note_up(traffic, connection, event->place.time);
}

static void take_stalled(struct traffic *traffic, struct connection *connection, struct place since,
                         const struct event *event)
{
    struct outage *outage = connection_down(traffic, connection, since, false);

    /* The speed that its bytes in flight are measured by is only an average. */
    traffic->last_allowed =
        2 * (isnan(event->conn.backlog) ? traffic_window_seconds(traffic) : event->conn.backlog);
    traffic->last_stall = event->place.time;
    outage->allowed = traffic->last_allowed;
    outage->at_least_rate = event->conn.bytes_in_flight / LEAST_RATE;
    outage->in_handshake = false;
    outage->paused = fmin(outage->paused, since.time);
}

static void take_failed(struct traffic *traffic, struct connection *connection, struct place since,
                        const struct event *event)
{
    struct outage *outage = connection_down(traffic, connection, since, false), now = *outage;

    now.standing = connection->standing;
    outage_note_failure(traffic, &now, event->place, event->conn.by_deadline);
    if (isnan(outage->failed)) {
        outage->failed = event->place.time;
        outage->by_deadline = event->conn.by_deadline;
    }
}

static void take_closed(struct traffic *traffic, struct connection *connection, struct place place)
{
    bool was_down = connection->down;
    struct outage *outage = connection_down(traffic, connection, place, true);

    if (!was_down) {
        outage->paused = place.time;
        outage->in_handshake = true;
    }
}

/* Records that do not say: what was in flight at its last progress is seldom much older. */
static double cleared_of(const struct traffic *traffic, const struct event *event, double since)
{
    if (!event->conn.ledger && isnan(event->conn.backlog))
        return since - FAULT_LEAD - (event->conn.by_deadline ? traffic->patience : 0);
    return event->conn.cleared;
}

/* Whether a connection has ended without having been given an operation. */
static bool had_no_work(const struct event *event)
{
    return event->conn.ledger && !json_array_size(event->conn.ledger);
}

void traffic_record_conn(struct traffic *traffic, const struct event *event)
{
    enum conn_event what = event->conn.what;
    struct place since = event->place;
    double time = event->place.time;

    for (size_t i = 0; traffic_is_starting(traffic) && i < traffic->connection_count; i++)
        traffic->connections[i].outage.slack = fmin(time - traffic->started, SLOW_START);
    traffic->last = event->place;
    if (!(event->conn.number >= 0 && event->conn.number < (double)traffic->connection_count))
        return;

    struct connection *connection = &traffic->connections[(size_t)event->conn.number];

    since.time = fmin(time, event->conn.since);
    end_outage_if_idle(traffic, connection, had_no_work(event) ? INFINITY : since.time);
    connection->standing.cleared = cleared_of(traffic, event, since.time);
    if (what == CONN_EVENT_MOVING) {
        traffic->first_io = fmin(traffic->first_io, time);
        note_up(traffic, connection, time);
        if (connection->down)
            end_outage(traffic, connection, time, false);
    } else if (what == CONN_EVENT_CONNECTED) {
        take_connected(traffic, connection, event);
    } else if (what == CONN_EVENT_STALLED) {
        take_stalled(traffic, connection, since, event);
    } else if (what == CONN_EVENT_FAILED) {
        take_failed(traffic, connection, since, event);
    } else if (what == CONN_EVENT_CLOSED && event->conn.reason != CLOSE_END_OF_RUN) {
        take_closed(traffic, connection, event->place);
    }
}

static void show_flow(struct traffic *traffic, const struct flow *flow, double until, bool open)
{
    struct outage outage = flow_outage(traffic, flow, until);

    outage.open = open;
    outage_show(traffic, &outage);
    /* No connection has told of it, as under a long --stall-time. */
    if (flow->idle && !flow->shown && until - outage.since.time > outage.slack) {
        outage.paused = outage.since.time;
        outage.allowed = outage.slack + 2 * traffic_window_seconds(traffic);
        outage_note_pause(traffic, &outage);
    }
}

/* Reports on a timer prove only that nothing moved from one with data to the start of the next. */
static void follow_flow(struct traffic *traffic, struct flow *flow, const struct event *event,
                        double ops)
{
    if (!ops) {
        flow->idle = true;
        return;
    }
    show_flow(traffic, flow, event->interval.sample.from, false);
    flow_moved(flow, event->place);
}

/* A client that is paused cannot see its own stall. All that shows is a report that comes late. */
static bool is_late(struct traffic *traffic, const struct event *event)
{
    const struct sample *sample = &event->interval.sample;
    struct outage outage = flow_outage(traffic, &traffic->all, sample->to);

    if (sample->to - sample->from < traffic->interval + traffic->stall_time)
        return false;
    outage.since = event->place;
    outage.since.time = outage.paused = sample->from;
    outage.standing.cleared = sample->from - FAULT_LEAD;
    outage.allowed = traffic->interval;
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
        const struct outage *outage = &connection->outage;
        double since = outage->since.time;

        end_outage_if_idle(traffic, connection, fmax(end, traffic->last.time));
        if (connection->down &&
            (since < end - fmin(TEARDOWN, traffic->history->max_pause) ||
             (!outage->deliberate && history_unexcused(traffic->history, &outage->standing.path,
                                                       since, end) < end - since - 1e-3)))
            end_outage(traffic, connection, end, true);
        traffic->flowed = fmax(traffic->flowed, end - traffic->started - connection->down_for);
    }
    for (size_t i = 0; i < traffic->peer_count; i++) {
        const struct flow *flow = &traffic->peers[i];

        if (flow->idle || end - flow->moved.time > cadence_overdue(traffic->interval))
            show_flow(traffic, flow, end, true);
    }
}
