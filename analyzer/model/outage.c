/* Which faults are behind an outage. */
#include "analyzer/model/traffic.h"

/* A stall that overlaps a fault this long is its doing, however long the fault lasts. */
#define SURE_OVERLAP 2.0

void outage_show(struct traffic *traffic, struct outage *outage)
{
    outage->healthy = history_healthy(traffic->history, outage->since.time, outage->until);
    traffic->observer->outage(traffic->observer, outage);
}

static bool is_caused_by(const struct outage *outage, const struct fault *fault)
{
    double overlap = fmin(outage->until, fault->end) - fmax(outage->since.time, fault->start);

    if (!fault->applied || overlap < 0)
        return false;
    if (!isnan(outage->detected))
        return true;
    if (outage->deliberate && outage->until < fault->held_until)
        return false;
    return fault->record.matched > 0 ||
           overlap >= fmin(SURE_OVERLAP, (fault->held_until - fault->held_from) / 2);
}

static void add_hit(struct traffic *traffic, const struct outage *outage, size_t index, bool first)
{
    struct fault *fault = &traffic->history->faults[index];
    struct hit hit = {.outage = outage, .fault = index + 1, .first = first, .detect = NAN};
    struct victim victim = {.log = traffic->log, .peer = outage->peer, .conn = outage->conn};

    hit.waited = history_healthy(traffic->history, fault->end, fmax(fault->end, outage->until));
    /* An error after the fault is the peer's reset arriving, not the fault being noticed. */
    if (outage->detected >= fault->start - FAULT_LEAD && outage->detected <= fault->end)
        hit.detect = fmax(0, outage->detected - fault->held_from);
    victim.detect = hit.detect;
    victim.recovery = outage->open ? NAN : hit.waited;
    impact_add_outage(&fault->impact, victim, !isnan(outage->detected));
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

void outage_attribute(struct traffic *traffic, struct outage *outage)
{
    const struct history *history = traffic->history;
    bool first = true;

    if (outage->estimated)
        refine_start(traffic, outage);
    outage_show(traffic, outage);

    size_t started = history_started(history, outage->until);
    size_t span = history_spans_started(history, outage->since.time);

    for (size_t i = span ? history->spans[span - 1].first : 0; i < started; i++) {
        if (is_caused_by(outage, &history->faults[i])) {
            add_hit(traffic, outage, i, first);
            first = false;
        }
    }
    /* A connection that outlived a fault can still break soon after it. */
    if (first && started && history->faults[started - 1].applied &&
        outage->detected <= history->faults[started - 1].end + history->grace)
        add_hit(traffic, outage, started - 1, first);
}
