/* Which faults are behind an outage, and which part of it none explains. */
#include "analyzer/model/traffic.h"

/* A stall that overlaps a fault this long is its doing, however long the fault lasts. */
#define SURE_OVERLAP 2.0
/* A handshake that loses two packets in a row takes 3 s, and may run out of time. */
#define HANDSHAKE_UNDER_LOSS 5.0
#define RDMA_UNDER_LOSS 4.0 /* each of its retries takes a second */

void outage_show(struct traffic *traffic, struct outage *outage)
{
    outage->healthy = history_unexcused(traffic->history, &outage->standing.path,
                                        outage->since.time, outage->until);
    traffic->observer->outage(traffic->observer, outage);
}

static bool is_caused_by(const struct outage *outage, const struct fault *fault)
{
    double overlap = fmin(outage->until, fault->end) - fmax(outage->since.time, fault->start);

    if (!fault->applied || overlap < 0 || fault->record.matched == 0 ||
        !reach_covers(&fault->reach, &outage->standing.path))
        return false;
    if (!isnan(outage->failed))
        return true;
    if (outage->deliberate && outage->until < fault->held_until)
        return false;
    return fault->record.matched > 0 ||
           overlap >= fmin(SURE_OVERLAP, (fault->held_until - fault->held_from) / 2);
}

static void add_hit(struct traffic *traffic, const struct outage *outage, size_t index, bool first)
{
    struct fault *fault = &traffic->history->faults[index];
    struct hit hit = {
        .outage = outage, .fault = index + 1, .first = first, .detect = NAN, .deadline = NAN};
    struct victim victim = {.log = traffic->log, .peer = outage->peer, .conn = outage->conn};

    hit.waited = history_unexcused(traffic->history, &outage->standing.path, fault->end,
                                   fmax(fault->end, outage->until));
    /* An error after the fault is the peer's reset arriving, not the fault being noticed. */
    if (outage->failed >= fault->start - FAULT_LEAD && outage->failed <= fault->end)
        *(outage->by_deadline ? &hit.deadline : &hit.detect) =
            fmax(0, outage->failed - fault->held_from);
    victim.detect = hit.detect;
    victim.deadline = hit.deadline;
    victim.recovery = outage->open ? NAN : hit.waited;
    /* No connection outlives its process, whether or not it was told so. */
    impact_add_outage(&fault->impact, victim, outage->until - outage->since.time,
                      !isnan(outage->failed) || fault->record.kind == FAULT_KILL);
    traffic->observer->hit(traffic->observer, &hit);
}

/* A report says nothing of the interval after it, so data is taken to move until a fault in it. */
static void refine_start(const struct traffic *traffic, struct outage *outage)
{
    const struct history *history = traffic->history;
    size_t next = history_spans_started(history, outage->since.time);
    double latest = fmin(outage->until, outage->since.time + 1.25 * traffic->interval);

    if (next < history->span_count && history->spans[next].start < latest)
        outage->since.time = history->spans[next].start;
}

static const struct fault *excuse_of(const struct traffic *traffic, const struct outage *outage)
{
    return lapse_excuse(traffic->history, outage->standing, outage->since.time, outage->until);
}

/* Measures the silence from the end of the last fault that held it up, until it moved or failed. */
static void measure_silence(const struct history *history, struct outage *outage,
                            const struct fault *last)
{
    double until = fmin(outage->until, outage->failed);

    for (const struct fault *next = last; next < history->faults + history_started(history, until);
         next++) {
        if (next->end > last->end && fault_may_stop(next, &outage->standing.path))
            last = next;
    }

    double silence = fmax(0, until - fmax(last->end, outage->since.time));
    /* TCP doubles its wait with each try, so it can stay silent as long again as it had to. */
    double back_off =
        outage->over_tcp ? fmin(fmax(0, last->end - outage->since.time), LONGEST_BACK_OFF) : 0;

    if (!outage->open || history->now != 0)
        outage->slack += fmin(back_off, silence);
    /* Loss also inflates TCP's idea of a round trip, by no bound. */
    if (!fault_kinds[last->record.kind].partial)
        outage->unexplained_silence = silence - back_off - outage->allowed;
}

void outage_note_pause(struct traffic *traffic, const struct outage *outage)
{
    const struct history *history = traffic->history;
    double seconds = outage->until - outage->since.time;
    /* Its other connections' first handshakes can hold one up. */
    double from = fmax(outage->paused, traffic->ready);

    if (outage->deliberate ? !isnan(outage->paused) && seconds > traffic->stall_time
                           : outage->until > traffic->ready)
        traffic->longest_stop = fmax(traffic->longest_stop, seconds);
    if (!history->recorded || isnan(outage->paused) || !(outage->until - from > history->max_pause))
        return;

    const struct fault *excuse = excuse_of(traffic, outage);
    struct lapse lapse = {.since = outage->since,
                          .until = excuse ? fmin(excuse->start, outage->until) : outage->until,
                          .allowed = outage->allowed,
                          .peer = outage->peer,
                          .conn = outage->conn};

    lapse.since.time = from;
    if (lapse.until - from <= history->max_pause)
        return;
    lapse_place(&lapse, history, outage->standing);
    if (lapse.setting == LAPSE_IN_SLOWDOWN && outage->in_handshake)
        lapse.allowed += HANDSHAKE_UNDER_LOSS + traffic->retry_interval;
    if (lapse.setting == LAPSE_IN_SLOWDOWN && !outage->over_tcp && traffic->uses_rdma &&
        fault_kinds[history->faults[lapse.fault - 1].record.kind].partial)
        lapse.allowed += RDMA_UNDER_LOSS;
    lapses_add(&traffic->lapses, lapse);
}

void outage_note_failure(struct traffic *traffic, const struct outage *outage, struct place place,
                         bool by_deadline)
{
    const struct history *history = traffic->history;
    struct lapse lapse = {.since = place,
                          .until = place.time,
                          .failed = true,
                          .by_deadline = by_deadline,
                          .peer = outage->peer,
                          .conn = outage->conn};

    if (!history->recorded)
        return;
    if (lapse_excuse(history, outage->standing, place.time, place.time)) {
        if (!history_covers(history, &outage->standing.path, place.time + FAULT_LEAD,
                            history->grace))
            moments_add(&traffic->late_failures, place.time);
        return;
    }
    lapse_place(&lapse, history, outage->standing);
    /* A slowdown may be too slow for -t, and then only the pause is judged. */
    if (lapse.setting == LAPSE_IN_SLOWDOWN && by_deadline)
        return;
    /* With no records, the error lines stand for those that no fault would excuse. */
    if (traffic->from_records || lapse.setting >= LAPSE_IN_SLOWDOWN)
        lapses_add(&traffic->lapses, lapse);
}

void outage_attribute(struct traffic *traffic, struct outage *outage)
{
    const struct history *history = traffic->history;
    bool first = true;

    if (outage->estimated)
        refine_start(traffic, outage);

    const struct fault *excuse = excuse_of(traffic, outage);

    if (excuse)
        measure_silence(history, outage, excuse);
    else if (traffic->from_records)
        outage->slack += isfinite(outage->allowed) ? outage->allowed : outage->at_least_rate;
    outage_show(traffic, outage);
    outage_note_pause(traffic, outage);

    size_t started = history_started(history, outage->until);
    size_t span = history_spans_started(history, outage->since.time);

    for (size_t i = span ? history->spans[span - 1].first : 0; i < started; i++) {
        if (is_caused_by(outage, &history->faults[i])) {
            add_hit(traffic, outage, i, first);
            first = false;
        }
    }
    /* A connection that outlived a fault can still break after it. */
    if (first && excuse && excuse->applied && !isnan(outage->failed))
        add_hit(traffic, outage, excuse - history->faults, first);
}
