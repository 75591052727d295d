/* Which of a flow's intervals are samples of its speed, and how they compare across each fault. */
#include "analyzer/model/traffic.h"

#define LEAST_SECONDS 0.9

static void compare(struct traffic *traffic, const struct flow *flow)
{
    const struct spell *before = &flow->pace.before, *after = &flow->pace.quiet;
    const struct span *span = &traffic->history->spans[flow->pace.spans - 1];
    struct victim path = {.log = traffic->log,
                          .peer = flow->peer,
                          .before = before->bytes / before->seconds,
                          .after = after->bytes / after->seconds};
    struct pace_change change = {.peer = flow->peer,
                                 .place = {.file = traffic->log, .time = span->end},
                                 .fault = span->first + span->count,
                                 .before = path.before,
                                 .after = path.after,
                                 .kept = path.after / path.before};
    /* Records give each path's bytes. A text log gives only their sum. */
    bool is_path = flow->peer || !traffic->from_records;

    /* --rate asks for operations, whatever sizes they draw. */
    if (traffic->rate > 0)
        change.kept =
            fmax(change.kept, after->ops / after->seconds / (before->ops / before->seconds));
    for (size_t i = span->first; i < span->first + span->count; i++) {
        struct impact *impact = &traffic->history->faults[i].impact;

        if (!flow->peer)
            impact_add_rates(impact, path.before, path.after);
        if (is_path)
            impact_add_path(impact, path);
    }
    if (is_path)
        traffic->observer->pace(traffic->observer, &change);
}

void pace_close(struct traffic *traffic, struct flow *flow)
{
    struct pace *pace = &flow->pace;

    if (pace->quiet.seconds >= LEAST_SECONDS) {
        if (pace->spans && pace->before.bytes > 0)
            compare(traffic, flow);
        pace->before = pace->quiet;
    }
    pace->quiet = (struct spell){0};
    pace->settled = false;
}

/* Whether one of the flow's connections has failed, or has not moved since that time. */
static bool has_connection_out(const struct traffic *traffic, const struct flow *flow, double since)
{
    for (size_t i = 0; i < traffic->connection_count; i++) {
        const struct connection *connection = &traffic->connections[i];
        const struct outage *outage = &connection->outage;

        if (connection->down && isnan(connection->idle_since) &&
            (!flow->peer || outage->peer == flow->peer) &&
            (outage->since.time <= since || !isnan(outage->failed)))
            return true;
    }
    return false;
}

/* Past the grace, the speed after a fault is what it is, even with a connection still out. */
static bool is_disturbed(const struct traffic *traffic, struct flow *flow,
                         const struct sample *sample)
{
    const struct history *history = traffic->history;
    struct pace *pace = &flow->pace;

    if (!pace->spans)
        return false;

    double fault_end = history->spans[pace->spans - 1].end;
    bool in_grace = sample->from < fault_end + history->grace;

    if (in_grace || pace->out)
        pace->out = has_connection_out(traffic, flow, fault_end);
    return sample->from < fault_end || (in_grace && pace->out);
}

/* One late report is a stall. Several in a row are a trickle, as stock shows it. */
static bool is_one_stall(const struct traffic *traffic, struct pace *pace,
                         const struct spell *spell)
{
    bool was_late = pace->late;

    pace->late =
        spell->seconds > fmax(cadence_overdue(traffic->interval), traffic->history->max_pause);
    return pace->late && !was_late;
}

/* The share of an interval's work that was due in it. The rest is catching up. */
static double share_due(const struct traffic *traffic, const struct sample *sample)
{
    double due = ceil(traffic->rate * (sample->to - sample->from));

    return due > 0 && sample->ops > due ? due / sample->ops : 1;
}

static void keep(struct pace *pace, struct spell spell)
{
    if (!(spell.seconds > 0))
        return;
    spell.level = log(spell.ops / spell.seconds);
    spells_add(pace->spells, &pace->count, PACE_SPELLS, spell);
}

/*
 * The first interval with data was only partly busy. Its speed is too low, so no cause for a false
 * alarm, and it stands in for the start if a fault or a slump comes early.
 */
static void begin(const struct traffic *traffic, struct pace *pace, struct spell spell)
{
    if (!pace->spans && spell.seconds >= LEAST_SECONDS)
        pace->before = spell;
    if (traffic->first_io < spell.to)
        spell.from = fmax(spell.from, traffic->first_io);
    keep(pace, spell);
}

void pace_add(struct traffic *traffic, struct flow *flow, const struct sample *sample, double ops,
              double bytes)
{
    const struct history *history = traffic->history;
    struct pace *pace = &flow->pace;
    double due = share_due(traffic, sample);
    struct spell spell = {.from = sample->from,
                          .to = sample->to,
                          .seconds = sample->to - sample->from,
                          .reports = 1,
                          .ops = ops * due,
                          .bytes = bytes * due};

    if (pace->spans < history->span_count && history->spans[pace->spans].start <= sample->to) {
        pace_close(traffic, flow);
        pace->spans = history_spans_started(history, sample->to);
    }
    if (is_disturbed(traffic, flow, sample)) {
        pace->begun = pace->begun || ops;
        pace->settled = false;
        return;
    }
    if (is_one_stall(traffic, pace, &spell))
        return;
    if (pace->settled)
        spell_extend(&pace->quiet, &spell, 1);
    if (!ops) {
        pace->idle += spell.seconds;
        return;
    }

    /*
     * The first interval with data after a fault or an outage is only partly busy too. A time with
     * no completion that is too short to be a pause is part of a slow pace.
     */
    if (!pace->begun) {
        begin(traffic, pace, spell);
    } else if (pace->settled && !pace->out && pace->idle <= history->max_pause) {
        spell.from -= pace->idle;
        spell.seconds += pace->idle;
        keep(pace, spell);
    }
    pace->idle = 0;
    pace->begun = pace->settled = true;
}
