#include "analyzer/timeline.h"

#include <stdlib.h>

#include "common/records/fields.h"

struct fault *timeline_add(struct timeline *timeline)
{
    if (timeline->count == timeline->capacity) {
        timeline->capacity = 2 * timeline->capacity + 16;
        timeline->faults =
            xreallocarray(timeline->faults, timeline->capacity, sizeof(*timeline->faults));
    }

    struct fault *fault = &timeline->faults[timeline->count++];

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

void timeline_seal(struct timeline *timeline)
{
    double restored_until = -INFINITY, unrestored_until = -INFINITY;
    struct span *span = NULL;

    if (timeline->count)
        qsort(timeline->faults, timeline->count, sizeof(*timeline->faults), compare_faults);
    timeline->spans = xcalloc(timeline->count, sizeof(*span));
    for (size_t i = 0; i < timeline->count; i++) {
        struct fault *fault = &timeline->faults[i];

        if (fault->restored)
            restored_until = fmax(restored_until, fault->end);
        else if (fault->end > fault->start)
            unrestored_until = fmax(unrestored_until, fault->end);
        fault->restored_until = restored_until;
        fault->unrestored_until = unrestored_until;

        if (!span || fault->start > span->end) {
            double before = span ? span->time_before + span->end - span->start : 0;

            span = &timeline->spans[timeline->span_count++];
            *span = (struct span){fault->start, fault->end, before, .first = i};
        }
        span->end = fmax(span->end, fault->end);
        span->count++;
    }
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        json_decref(timeline->faults[i].record);
        impact_free(&timeline->faults[i].impact);
    }
    free(timeline->faults);
    free(timeline->spans);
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

size_t timeline_started(const struct timeline *timeline, double time)
{
    if (!timeline->count)
        return 0;
    return count_started(&timeline->faults->start, sizeof(struct fault), timeline->count, time);
}

size_t timeline_spans_started(const struct timeline *timeline, double time)
{
    if (!timeline->span_count)
        return 0;
    return count_started(&timeline->spans->start, sizeof(struct span), timeline->span_count, time);
}

bool timeline_excuses(const struct timeline *timeline, double time, double grace)
{
    size_t started = timeline_started(timeline, time + FAULT_LEAD);

    if (!started)
        return !timeline->recorded;

    const struct fault *last = &timeline->faults[started - 1];

    return time <= last->restored_until + grace || time <= last->unrestored_until;
}

static double fault_time_until(const struct timeline *timeline, double time)
{
    size_t started = timeline_spans_started(timeline, time);

    if (!started)
        return 0;

    const struct span *span = &timeline->spans[started - 1];

    return span->time_before + fmin(time, span->end) - span->start;
}

double timeline_healthy(const struct timeline *timeline, double from, double to)
{
    return fmax(0, to - from - (fault_time_until(timeline, to) - fault_time_until(timeline, from)));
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

bool timeline_explains_restart(const struct timeline *timeline, const char *process, double time)
{
    for (size_t i = timeline_started(timeline, time + FAULT_LEAD); i-- > 0;) {
        const struct fault *fault = &timeline->faults[i];

        if (time > fmax(fault->restored_until, fault->unrestored_until) + timeline->grace)
            break;
        if (time <= fault->end + timeline->grace && could_kill(fault, process))
            return true;
    }
    return false;
}

char *timeline_context(const struct timeline *timeline, double time)
{
    size_t started = timeline_spans_started(timeline, time);

    if (!timeline->recorded || isnan(time))
        return NULL;
    if (!started)
        return xstrdup(timeline->count ? "before any fault" : "with no fault");

    const struct span *span = &timeline->spans[started - 1];
    size_t latest = span->first;

    for (size_t i = span->first; i < span->first + span->count; i++) {
        const struct fault *fault = &timeline->faults[i];

        if (fault->start <= time && fault->end > timeline->faults[latest].end)
            latest = i;
    }

    double after = time - timeline->faults[latest].end;

    if (after <= 0)
        return xasprintf("during fault %zu", latest + 1);
    return xasprintf("%.1f s after fault %zu", after, latest + 1);
}
