/* The throughput of a client, or of its path to one server, after each fault and before it. */
#include "analyzer/model/traffic.h"

#define LEAST_SECONDS 0.9

static void compare(struct traffic *traffic, const struct flow *flow, double after)
{
    const struct span *span = &traffic->history->spans[flow->pace.spans - 1];
    struct victim path = {
        .log = traffic->log, .peer = flow->peer, .before = flow->pace.before, .after = after};
    struct pace_change change = {.peer = flow->peer,
                                 .place = {.file = traffic->log, .time = span->end},
                                 .fault = span->first + span->count,
                                 .before = path.before,
                                 .after = after};
    /* Records give each path's bytes. A text log gives only their sum. */
    bool is_path = flow->peer || !traffic->from_records;

    for (size_t i = span->first; i < span->first + span->count; i++) {
        struct impact *impact = &traffic->history->faults[i].impact;

        if (!flow->peer)
            impact_add_rates(impact, path.before, after);
        if (is_path)
            impact_add_path(impact, path);
    }
    if (is_path)
        traffic->observer->pace(traffic->observer, &change);
}

void pace_close(struct traffic *traffic, struct flow *flow)
{
    struct pace *pace = &flow->pace;

    if (pace->seconds >= LEAST_SECONDS) {
        double rate = pace->bytes / pace->seconds;

        if (pace->spans && pace->before > 0)
            compare(traffic, flow, rate);
        pace->before = rate;
    }
    pace->bytes = pace->seconds = 0;
    pace->settled = false;
}

void pace_add(struct traffic *traffic, struct flow *flow, const struct sample *sample, double ops,
              double bytes)
{
    const struct history *history = traffic->history;
    struct pace *pace = &flow->pace;
    double seconds = sample->to - sample->from;

    if (pace->spans < history->span_count && history->spans[pace->spans].start <= sample->to) {
        pace_close(traffic, flow);
        pace->spans = history_spans_started(history, sample->to);
    }
    if (pace->spans && sample->from < history->spans[pace->spans - 1].end)
        return;
    /* The first interval with data is only partly busy. */
    if (pace->settled) {
        pace->bytes += bytes;
        pace->seconds += seconds;
    } else if (!pace->spans && seconds >= LEAST_SECONDS) {
        /* Too low, so no cause for a false alarm; it stands in if the first fault comes early. */
        pace->before = bytes / seconds;
    }
    if (bytes > 0)
        pace->settled = true;
}
