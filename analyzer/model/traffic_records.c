/*
 * Outages from records. A connection's own events time them to the millisecond. The intervals are a
 * second witness, for a client that hangs or stops submitting without saying so.
 */
#include "analyzer/traffic_state.h"
#include "common/records/fields.h"

#define LINKS_MAX (1 << 20)

static void link_down(struct link *link, struct place since, bool deliberate)
{
    if (!link->down)
        *link = (struct link){link->peer, true, deliberate, since, .detected = NAN};
}

static void judge_link(struct traffic *traffic, size_t conn, double until, bool open)
{
    struct link *link = &traffic->links[conn];
    struct flow *flow = &traffic->peers[link->peer];
    struct outage outage = {flow->peer, (int)conn, link->since,     link->detected,
                            until,      open,      link->deliberate};

    flow->reported |= outage_judge(traffic->run, traffic->client, outage);
    link->down = false;
}

static void add_links(struct traffic *traffic, struct place place, const json_t *server)
{
    struct flow *flow = traffic_peer(traffic, text_of(field_text(server, "peer")));
    size_t count = (size_t)fmin(field_amount(server, "connections"),
                                (double)(LINKS_MAX - traffic->link_count));

    if (!flow)
        return;
    traffic->links =
        xreallocarray(traffic->links, traffic->link_count + count, sizeof(struct link));
    for (; count; count--) {
        struct link *link = &traffic->links[traffic->link_count++];

        *link = (struct link){.peer = (uint32_t)(flow - traffic->peers)};
        link_down(link, place, true);
    }
}

void traffic_record_start(struct traffic *traffic, struct place place, const json_t *record)
{
    size_t index;
    json_t *server;

    if (field_number(record, "stall_time") > 0)
        traffic->stall_time = field_number(record, "stall_time");
    if (isnan(traffic->all.moved.time)) {
        flow_moved(&traffic->all, place);
        json_array_foreach(json_object_get(record, "servers"), index, server)
            add_links(traffic, place, server);
    } else {
        /* It was killed, and has been started again. */
        for (size_t i = 0; i < traffic->link_count; i++) {
            link_down(&traffic->links[i], traffic->last, false);
            traffic->links[i].detected = fmin(traffic->links[i].detected, place.time);
        }
    }
    traffic->last = place;
}

void traffic_record_conn(struct traffic *traffic, struct place place, const json_t *record)
{
    struct process *client = traffic->client;
    double conn = field_number(record, "conn");
    struct place since = place;

    traffic->last = place;
    if (!(conn >= 0 && conn < (double)traffic->link_count))
        return;

    struct link *link = &traffic->links[(size_t)conn];

    since.time = fmin(place.time, field_time(record, "since", client->clock_offset));
    if (field_is(record, "event", "moving")) {
        client->first_io = fmin(client->first_io, place.time);
        if (link->down)
            judge_link(traffic, (size_t)conn, place.time, false);
    } else if (field_is(record, "event", "stalled")) {
        link_down(link, since, false);
    } else if (field_is(record, "event", "failed")) {
        link_down(link, since, false);
        link->detected = fmin(link->detected, place.time);
    } else if (field_is(record, "event", "closed") && !field_is(record, "reason", "end of run")) {
        link_down(link, place, true);
    }
}

/* Reports on a timer prove only that nothing moved from one with data to the start of the next. */
static void follow_flow(struct traffic *traffic, struct flow *flow, struct place place,
                        const struct sample *sample, double ops)
{
    if (!ops) {
        flow->idle = true;
        return;
    }
    if (!flow->reported) {
        struct outage outage = flow_outage(flow, sample->from);

        outage_check_liveness(traffic->run, traffic->client, &outage);
    }
    flow_moved(flow, place);
}

/* A client that is paused cannot see its own stall. All that shows is a report that comes late. */
static bool judge_late_interval(struct traffic *traffic, struct place place,
                                const struct sample *sample)
{
    struct outage outage = {NULL, -1, place, NAN, sample->to, .estimated = true};

    if (sample->to - sample->from < traffic->client->cadence.interval + traffic->stall_time)
        return false;
    outage.since.time = sample->from;
    if (outage_judge(traffic->run, traffic->client, outage)) {
        for (size_t i = 0; i < traffic->peer_count; i++)
            traffic->peers[i].reported = true;
    }
    return true;
}

/* They come in the same order each time, so a search is seldom needed. */
static struct flow *peer_at(struct traffic *traffic, size_t index, const char *name)
{
    if (index < traffic->peer_count && !strcmp(traffic->peers[index].peer, name))
        return &traffic->peers[index];
    return traffic_peer(traffic, text_of(name));
}

void traffic_record_interval(struct traffic *traffic, struct place place, const json_t *record,
                             const struct sample *sample)
{
    struct run *run = traffic->run;
    struct process *client = traffic->client;
    bool all_moving = sample->ops && !json_array_size(json_object_get(record, "stalled"));
    /* The interval in which the client was stopped ends with closing, not with traffic. */
    bool whole = !(sample->to > field_time(run->manifest, "ended", 0)) &&
                 sample->to - sample->from > 0.9 * client->cadence.interval;
    size_t index;
    json_t *peer;

    traffic->last = place;
    if (sample->ops)
        client->first_io = fmin(client->first_io, sample->to);
    if (all_moving && judge_late_interval(traffic, place, sample))
        all_moving = false;
    if (whole)
        traffic_sample(traffic, sample, all_moving);
    json_array_foreach(json_object_get(record, "peers"), index, peer) {
        struct flow *flow = peer_at(traffic, index, field_text(peer, "peer"));

        if (!flow)
            break;
        follow_flow(traffic, flow, place, sample, field_amount(peer, "ops"));
        if (whole)
            pace_add(run, client, &flow->pace, sample->from, sample->to,
                     field_amount(peer, "bytes"));
    }
}

void traffic_finish_records(struct traffic *traffic)
{
    struct process *client = traffic->client;

    if (isnan(client->first_io))
        return;
    for (size_t i = 0; i < traffic->link_count; i++) {
        const struct link *link = &traffic->links[i];
        double since = link->since.time;
        bool under_fault = history_healthy(&traffic->run->history, since, client->end) <
                           client->end - since - 1e-3;

        if (link->down && (since < client->end - TEARDOWN || (under_fault && !link->deliberate)))
            judge_link(traffic, i, client->end, true);
    }
    for (size_t i = 0; i < traffic->peer_count; i++) {
        struct flow *flow = &traffic->peers[i];
        struct outage outage = flow_outage(flow, client->end);

        outage.open = true;
        if (!flow->reported && (flow->idle || client->end - flow->moved.time >
                                                  cadence_overdue(client->cadence.interval)))
            outage_check_liveness(traffic->run, client, &outage);
    }
}
