#include "analyzer/model/pace.h"

#define LEAST_SECONDS 0.9
#define MEBIBYTE 1048576.0

static void compare(struct run *run, struct process *client, const struct pace *pace, double after)
{
    const struct span *span = &run->history.spans[pace->spans - 1];
    /* Records give each path's bytes. A text log gives only their sum. */
    bool is_path = pace->peer || !client->has_records;

    for (size_t i = span->first; i < span->first + span->count; i++) {
        struct impact *impact = &run->history.faults[i].impact;

        if (!pace->peer)
            impact_add_rates(impact, pace->before, after);
        if (is_path)
            impact_add_path(impact, (struct victim){client->name, pace->peer, -1,
                                                    .before = pace->before, .after = after});
    }
    if (is_path && after / pace->before < run->settings->min_throughput)
        findings_add(
            &client->findings, CHECK_THROUGHPUT, (struct place){client->name, 0, span->end},
            "throughput%s%s recovered to only %.0f%% after fault %zu: %.3g MiB/s, from %.3g "
            "(limit %.0f%%)",
            pace->peer ? " with " : "", pace->peer ? pace->peer : "", 100 * after / pace->before,
            span->first + span->count, after / MEBIBYTE, pace->before / MEBIBYTE,
            100 * run->settings->min_throughput);
}

void pace_close(struct run *run, struct process *client, struct pace *pace)
{
    if (pace->seconds >= LEAST_SECONDS) {
        double rate = pace->bytes / pace->seconds;

        if (pace->spans && pace->before > 0)
            compare(run, client, pace, rate);
        pace->before = rate;
    }
    pace->bytes = pace->seconds = 0;
    pace->settled = false;
}

void pace_add(struct run *run, struct process *client, struct pace *pace, double from, double to,
              double bytes)
{
    const struct history *history = &run->history;

    if (pace->spans < history->span_count && history->spans[pace->spans].start <= to) {
        pace_close(run, client, pace);
        pace->spans = history_spans_started(history, to);
    }
    if (pace->spans && from < history->spans[pace->spans - 1].end)
        return;
    /* The first interval with data is only partly busy. */
    if (pace->settled) {
        pace->bytes += bytes;
        pace->seconds += to - from;
    } else if (!pace->spans && to - from >= LEAST_SECONDS) {
        /* Too low, so no cause for a false alarm; it stands in if the first fault comes early. */
        pace->before = bytes / (to - from);
    }
    pace->settled |= bytes > 0;
}
