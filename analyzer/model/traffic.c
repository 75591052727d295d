#include "analyzer/model/traffic.h"

#define PEERS_MAX 16384 /* a scenario can have no more */
#define USUAL_WINDOW 16
#define LONGEST_GAP 20 /* between random starts under --rate, in mean gaps */

/* What is in flight when a fault hits still completes, and clocks differ a little. */
#define FAULT_MARGIN 0.25

void traffic_init(struct traffic *traffic, const char *log, struct path path,
                  struct history *history, struct observer *observer)
{
    *traffic = (struct traffic){.log = log,
                                .history = history,
                                .observer = observer,
                                .interval = CADENCE_DEFAULT.interval,
                                .stall_time = INFINITY,
                                .first_io = NAN,
                                .patience = CADENCE_DEFAULT.patience,
                                .retry_interval = CADENCE_DEFAULT.retry_interval,
                                .all.standing = {.path = path, .cleared = NAN, .connected = NAN},
                                .last = NOWHERE,
                                .report_error = NAN};
    flow_moved(&traffic->all, NOWHERE);
}

struct flow *traffic_peer(struct traffic *traffic, struct text name)
{
    AUTO_FREE char *peer = text_quote(name);

    for (size_t i = 0; i < traffic->peer_count; i++) {
        if (!strcmp(traffic->peers[i].peer, peer))
            return &traffic->peers[i];
    }
    if (traffic->peer_count == PEERS_MAX)
        return NULL;
    traffic->peers = xreallocarray(traffic->peers, traffic->peer_count + 1, sizeof(struct flow));

    struct flow *flow = &traffic->peers[traffic->peer_count++];

    *flow = (struct flow){.peer = xstrdup(peer), .standing = traffic->all.standing};
    /* Stock's client has one window for all its servers, so any of them can hold up the rest. */
    if (traffic->from_records)
        flow->standing.path = path_to_server(traffic->history->manifest, flow->standing.path, peer);
    flow_moved(flow, traffic->all.moved);
    return flow;
}

void flow_moved(struct flow *flow, struct place place)
{
    flow->moved = place;
    flow->idle = false;
    flow->failed = NAN;
    flow->shown = 0;
}

struct outage flow_outage(const struct traffic *traffic, const struct flow *flow, double until)
{
    double turns = flow->peer ? (double)traffic->peer_count : 1;

    return (struct outage){.peer = flow->peer,
                           .conn = -1,
                           .since = flow->moved,
                           .standing = flow->standing,
                           .failed = flow->failed,
                           .by_deadline = flow->by_deadline,
                           .paused = NAN,
                           .slack = traffic->rate > 0 ? LONGEST_GAP * turns / traffic->rate : 0,
                           .until = until,
                           .shown = flow->shown,
                           .estimated = true};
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
    size_t started = history_started(traffic->history, sample->to);

    traffic->ops += sample->ops;
    traffic->seconds += sample->to - sample->from;
    pace_add(traffic, &traffic->all, sample, sample->ops, sample->bytes);
    if (traffic->decided_count < started)
        traffic->decided = xreallocarray(traffic->decided, started, sizeof(bool));
    while (traffic->decided_count < started)
        traffic->decided[traffic->decided_count++] = false;
    for (size_t i = traffic->first_undecided; i < started; i++) {
        struct fault *fault = &traffic->history->faults[i];
        bool untouched = !traffic->decided[i] && all_moving && runs_through(traffic, sample, fault);

        if (untouched)
            impact_add_untouched(&fault->impact);
        if (untouched || fault->end < sample->to)
            traffic->decided[i] = true;
    }
    while (traffic->first_undecided < started && traffic->decided[traffic->first_undecided])
        traffic->first_undecided++;
}

double traffic_window_seconds(const struct traffic *traffic)
{
    return traffic->ops ? USUAL_WINDOW * traffic->seconds / traffic->ops : INFINITY;
}

void traffic_finish(struct traffic *traffic, double end)
{
    if (isnan(traffic->first_io))
        return;
    if (traffic->from_records)
        traffic_finish_records(traffic, end);
    else
        traffic_finish_lines(traffic, end);
    /* The speed since the last fault is judged once all of it is known. */
    if (traffic->history->now != 0)
        return;
    pace_close(traffic, &traffic->all);
    for (size_t i = 0; i < traffic->peer_count; i++)
        pace_close(traffic, &traffic->peers[i]);
}

void traffic_free(struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->peer_count; i++)
        free(traffic->peers[i].peer);
    free(traffic->peers);
    free(traffic->connections);
    free(traffic->decided);
    free(traffic->lapses.items);
    free(traffic->late_failures.times);
}
