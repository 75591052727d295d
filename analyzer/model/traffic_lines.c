/*
 * Outages from report lines. A stock client reports only when it has completed something, so a late
 * report means a stall. Of several servers, a report names at most one that completed nothing.
 */
#include "analyzer/model/traffic.h"

/* With fewer operations on the busiest connection, another can have none by chance. */
#define BUSY_OPS 10

void traffic_line_start(struct traffic *traffic, struct place place)
{
    if (isnan(traffic->all.moved.time))
        flow_moved(&traffic->all, place);
    else
        traffic_line_error(traffic, place.time, false);
}

void traffic_line_error(struct traffic *traffic, double time, bool by_deadline)
{
    if (!isnan(traffic->report_error))
        return;
    traffic->report_error = time;
    traffic->report_deadline = by_deadline;
    if (isnan(traffic->first_io) || !isnan(traffic->all.failed) || !traffic->history->count)
        return;

    struct outage outage = flow_outage(traffic, &traffic->all, time);

    if (by_deadline)
        outage.standing.cleared -= traffic->patience;
    outage_note_failure(traffic, &outage, (struct place){.file = traffic->log, .time = time},
                        by_deadline);
}

static void adopt_error(const struct traffic *traffic, struct flow *flow)
{
    if (!isnan(flow->failed))
        return;
    flow->failed = traffic->report_error;
    flow->by_deadline = traffic->report_deadline;
}

/* Data may have moved for most of the interval at either end. A failure has its own lines. */
static void mark_pause(const struct traffic *traffic, struct outage *outage)
{
    if (!isnan(outage->failed) && !outage->by_deadline)
        return;
    if (!isnan(outage->failed))
        outage->standing.cleared -= traffic->patience;
    outage->paused = outage->since.time;
    outage->allowed = 2 * traffic->interval + 2 * traffic_window_seconds(traffic);
}

static void follow_peers(struct traffic *traffic, struct place place,
                         const struct report_line *report)
{
    /* A low rate leaves most connections without work. */
    bool all_have_work =
        !traffic->rate || traffic->rate * traffic->interval >= 2 * (double)report->active;
    bool some_idle = all_have_work && !report->least && text_length(report->slowest);
    struct flow *named = some_idle ? traffic_peer(traffic, report->slowest) : NULL;

    for (size_t i = 0; i < traffic->peer_count; i++) {
        struct flow *flow = &traffic->peers[i];

        /* Two that are dead at once take turns at being named, or one hides the other. */
        bool hidden = flow->idle && some_idle && report->most >= BUSY_OPS;

        if (hidden || flow == named) {
            flow->idle = true;
            adopt_error(traffic, flow);
            continue;
        }
        if (flow->idle) {
            struct outage outage = flow_outage(traffic, flow, place.time);

            outage.deliberate = isnan(flow->failed);
            outage_attribute(traffic, &outage);
        }
        flow_moved(flow, place);
    }
}

static bool has_idle_peer(const struct traffic *traffic)
{
    for (size_t i = 0; i < traffic->peer_count; i++) {
        if (traffic->peers[i].idle)
            return true;
    }
    return false;
}

void traffic_line_report(struct traffic *traffic, const struct event *event)
{
    const struct report_line *report = &event->interval.line;
    struct place place = event->place;
    struct flow *all = &traffic->all;
    bool overdue = place.time - all->moved.time > cadence_overdue(traffic->interval);
    bool all_moving = report->least && !overdue && isnan(traffic->report_error);

    traffic_sample(traffic, &event->interval.sample, all_moving);
    if (!report->ops) {
        all->idle = true;
        adopt_error(traffic, all);
    } else {
        bool peer_was_idle = has_idle_peer(traffic);

        follow_peers(traffic, place, report);
        if (all->idle || overdue || (!peer_was_idle && !has_idle_peer(traffic)))
            adopt_error(traffic, all);
        if (all->idle || overdue || !isnan(all->failed)) {
            struct outage outage = flow_outage(traffic, all, place.time);

            outage.deliberate = isnan(traffic->first_io);
            if (outage.deliberate)
                outage.failed = NAN;
            else
                mark_pause(traffic, &outage);
            /* With no sign of a stall but an error, the outage is too short to measure. */
            if (!all->idle && !overdue)
                outage.since.time = fmax(outage.since.time, outage.failed - 1);
            outage_attribute(traffic, &outage);
        }
        traffic->flowed += fmin(place.time - event->interval.sample.from, 2 * traffic->interval);
        flow_moved(all, place);
        if (isnan(traffic->first_io))
            traffic->first_io = place.time;
    }
    /* What completed in the interval is seldom much older. */
    if (all_moving)
        all->standing.cleared = event->interval.sample.from - FAULT_LEAD;
    traffic->report_error = NAN;
}

static void finish_flow(struct traffic *traffic, struct flow *flow, double end)
{
    double quiet = end - flow->moved.time;

    adopt_error(traffic, flow);
    if (quiet > TEARDOWN && (flow->idle || quiet > cadence_overdue(traffic->interval))) {
        struct outage outage = flow_outage(traffic, flow, end);

        outage.open = true;
        if (outage.failed >= end - TEARDOWN)
            outage.failed = NAN;
        if (!flow->peer)
            mark_pause(traffic, &outage);
        outage_attribute(traffic, &outage);
    }
}

void traffic_finish_lines(struct traffic *traffic, double end)
{
    finish_flow(traffic, &traffic->all, end);
    for (size_t i = 0; i < traffic->peer_count; i++) {
        if (traffic->peers[i].idle)
            finish_flow(traffic, &traffic->peers[i], end);
    }
}
