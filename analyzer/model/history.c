#include "analyzer/model/history.h"

#include <stdlib.h>

#include "common/records/fields.h"

struct fault *history_add(struct history *history)
{
    if (history->count == history->capacity) {
        history->capacity = 2 * history->capacity + 16;
        history->faults =
            xreallocarray(history->faults, history->capacity, sizeof(*history->faults));
    }

    struct fault *fault = &history->faults[history->count++];

    *fault = (struct fault){.path_rate = NAN, .impact = IMPACT_NONE};
    return fault;
}

static int compare_faults(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->place.line > b->place.line) - (a->place.line < b->place.line);
}

void history_settle(struct history *history)
{
    double restored_until = -INFINITY, unrestored_until = -INFINITY;
    struct span *span = NULL;

    if (history->count)
        qsort(history->faults, history->count, sizeof(*history->faults), compare_faults);
    history->spans = xcalloc(history->count, sizeof(*span));
    for (size_t i = 0; i < history->count; i++) {
        struct fault *fault = &history->faults[i];

        if (fault->restored)
            restored_until = fmax(restored_until, fault->end);
        else if (fault->end > fault->start)
            unrestored_until = fmax(unrestored_until, fault->end);
        fault->restored_until = restored_until;
        fault->unrestored_until = unrestored_until;

        if (!span || fault->start > span->end) {
            double before = span ? span->time_before + span->end - span->start : 0;

            span = &history->spans[history->span_count++];
            *span = (struct span){fault->start, fault->end, before, .first = i};
        }
        span->end = fmax(span->end, fault->end);
        span->count++;
    }
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        json_decref(history->faults[i].record);
        impact_free(&history->faults[i].impact);
    }
    free(history->faults);
    free(history->spans);
}

/* Of `count` items that lie `size` apart, in order of the time that `first` points at. */
static size_t count_started(const double *first, size_t size, size_t count, double time)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;

        if (*(const double *)((const char *)first + middle * size) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t history_started(const struct history *history, double time)
{
    if (!history->count)
        return 0;
    return count_started(&history->faults->start, sizeof(struct fault), history->count, time);
}

size_t history_spans_started(const struct history *history, double time)
{
    if (!history->span_count)
        return 0;
    return count_started(&history->spans->start, sizeof(struct span), history->span_count, time);
}

bool history_excuses(const struct history *history, double time, double grace)
{
    size_t started = history_started(history, time + FAULT_LEAD);

    if (!started)
        return !history->recorded;

    const struct fault *last = &history->faults[started - 1];

    return time <= last->restored_until + grace || time <= last->unrestored_until;
}

static double fault_time_until(const struct history *history, double time)
{
    size_t started = history_spans_started(history, time);

    if (!started)
        return 0;

    const struct span *span = &history->spans[started - 1];

    return span->time_before + fmin(time, span->end) - span->start;
}

double history_healthy(const struct history *history, double from, double to)
{
    return fmax(0, to - from - (fault_time_until(history, to) - fault_time_until(history, from)));
}

static bool could_kill(const struct fault *fault, const char *process)
{
    const json_t *record = fault->record;

    if (*field_text(record, "process") && !field_is(record, "process", process))
        return false;
    /* What a site's command or the stock corrupter does is not known. */
    return field_is(record, "kind", "kill") || field_is(record, "kind", "exec") ||
           field_is(record, "kind", "corrupter");
}

bool history_explains_restart(const struct history *history, const char *process, double time)
{
    for (size_t i = history_started(history, time + FAULT_LEAD); i-- > 0;) {
        const struct fault *fault = &history->faults[i];

        if (time > fmax(fault->restored_until, fault->unrestored_until) + history->grace)
            break;
        if (time <= fault->end + history->grace && could_kill(fault, process))
            return true;
    }
    return false;
}

char *history_context(const struct history *history, double time)
{
    size_t started = history_spans_started(history, time);

    if (!history->recorded || isnan(time))
        return NULL;
    if (!started)
        return xstrdup(history->count ? "before any fault" : "with no fault");

    const struct span *span = &history->spans[started - 1];
    size_t latest = span->first;

    for (size_t i = span->first; i < span->first + span->count; i++) {
        const struct fault *fault = &history->faults[i];

        if (fault->start <= time && fault->end > history->faults[latest].end)
            latest = i;
    }

    double after = time - history->faults[latest].end;

    if (after <= 0)
        return xasprintf("during fault %zu", latest + 1);
    return xasprintf("%.1f s after fault %zu", after, latest + 1);
}
