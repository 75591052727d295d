#include "analyzer/traffic_state.h"

#include "common/records/fields.h"

/* What is in flight when a fault hits still completes, and clocks differ a little. */
#define FAULT_MARGIN 0.25

struct traffic *traffic_new(struct run *run, struct process *client)
{
    struct traffic *traffic = xcalloc(1, sizeof(*traffic));

    *traffic =
        (struct traffic){run, client, .last = NOWHERE, .stall_time = INFINITY, .report_error = NAN};
    traffic->judged = xcalloc(run->history.count, sizeof(bool));
    flow_moved(&traffic->all, NOWHERE);
    return traffic;
}

struct flow *traffic_peer(struct traffic *traffic, struct text name)
{
    char *peer = text_quote(name);

    for (size_t i = 0; i < traffic->peer_count; i++) {
        if (!strcmp(traffic->peers[i].peer, peer)) {
            free(peer);
            return &traffic->peers[i];
        }
    }
    if (traffic->peer_count == PEERS_MAX) {
        free(peer);
        return NULL;
    }
    traffic->peers = xreallocarray(traffic->peers, traffic->peer_count + 1, sizeof(struct flow));

    struct flow *flow = &traffic->peers[traffic->peer_count++];

    *flow = (struct flow){peer, .pace.peer = peer};
    flow_moved(flow, traffic->all.moved);
    return flow;
}

void flow_moved(struct flow *flow, struct place place)
{
    flow->moved = place;
    flow->idle = flow->reported = false;
    flow->detected = NAN;
}

struct outage flow_outage(const struct flow *flow, double until)
{
    return (struct outage){flow->peer, -1, flow->moved, flow->detected, until, .estimated = true};
}

/* Whether the interval shows that the fault did not stop the client, unless an outage says so. */
static bool runs_through(const struct traffic *traffic, const struct sample *sample,
                         const struct fault *fault)
{
    double from = fault->held_from + FAULT_MARGIN, to = fault->held_until;

    if (sample->from >= from && sample->to <= to)
        return true;
    /* Records tell of each stall, so here no news is evidence too. */
    return to - from > 2 * traffic->stall_time && sample->to >= to && sample->from <= to;
}

void traffic_sample(struct traffic *traffic, const struct sample *sample, bool all_moving)
{
    struct run *run = traffic->run;
    struct history *history = &run->history;

    pace_add(run, traffic->client, &traffic->all.pace, sample->from, sample->to, sample->bytes);
    for (size_t i = traffic->faults_judged; i < history->count; i++) {
        struct fault *fault = &history->faults[i];

        if (fault->start > sample->to)
            break;
        if (traffic->judged[i])
            continue;
        if (all_moving && runs_through(traffic, sample, fault)) {
            impact_add_untouched(&fault->impact);
            traffic->judged[i] = true;
        }
        traffic->judged[i] |= fault->end < sample->to;
    }
    while (traffic->faults_judged < history->count && traffic->judged[traffic->faults_judged])
        traffic->faults_judged++;
}

void traffic_finish(struct traffic *traffic)
{
    if (traffic->client->has_records)
        traffic_finish_records(traffic);
    else
        traffic_finish_lines(traffic);
    pace_close(traffic->run, traffic->client, &traffic->all.pace);
    for (size_t i = 0; i < traffic->peer_count; i++)
        pace_close(traffic->run, traffic->client, &traffic->peers[i].pace);
}

void traffic_free(struct traffic *traffic)
{
    if (!traffic)
        return;
    for (size_t i = 0; i < traffic->peer_count; i++)
        free(traffic->peers[i].peer);
    free(traffic->peers);
    free(traffic->links);
    free(traffic->judged);
    free(traffic);
}
