#include "analyzer/model/history.h"

#include "analyzer/model/moments.h"

/* The fault that a record is about. A new one is added; an older one is seldom far from the end. */
static struct fault *fault_of(struct history *history, const struct fault_record *record)
{
    for (size_t i = history->count; !record->is_new && i-- > 0;) {
        const struct place *first = &history->faults[i].record.first;

        if (first->file == record->first.file && first->line == record->first.line)
            return &history->faults[i];
    }
    if (history->count == history->capacity) {
        history->capacity = 2 * history->capacity + 16;
        history->faults = xreallocarray(history->faults, history->capacity, sizeof(struct fault));
    }
    history->faults[history->count] =
        (struct fault){.record.path_rate = NAN, .record.sent_rate = NAN, .impact = IMPACT_NONE};
    if (history->count >= IMPACT_DETAILED)
        history->faults[history->count].impact.only_worst = true;
    return &history->faults[history->count++];
}

static double first_known(double first, double second)
{
    return isnan(first) ? second : first;
}

static void forget_texts(struct fault *fault)
{
    free((char *)fault->record.process);
    free((char *)fault->record.error);
    free(fault->shown);
}

static void update_fault(struct fault *fault, const struct fault_record *record, struct place place)
{
    double undone = first_known(record->restored, record->reverted);
    double path_rate = first_known(record->path_rate, fault->record.path_rate);
    double sent_rate = first_known(record->sent_rate, fault->record.sent_rate);

    forget_texts(fault);
    fault->record = *record;
    fault->record.process = xstrdup(record->process);
    fault->record.error = xstrdup(record->error);
    fault->shown = json_dumps(record->shown, JSON_COMPACT);
    fault->stacked =
        json_object_get(record->shown, "carries") || json_object_get(record->shown, "members");
    fault->moves_gids =
        json_array_size(json_object_get(json_object_get(record->shown, "gids"), "moved"));
    fault->record.path_rate = path_rate;
    fault->record.sent_rate = sent_rate;
    fault->applied = record->state != FAULT_NOT_APPLIED;
    fault->restored = fault->applied && record->state != FAULT_NOT_RESTORED && !isnan(undone);
    fault->start = first_known(record->applied, first_known(record->planned_start, place.time));
    if (fault->restored)
        fault->end = undone;
    else if (fault->applied)
        fault->end = first_known(record->planned_end, record->reverted);
    else /* What failed to take may still have disturbed the traffic. */
        fault->end = isnan(record->applied) ? fault->start : place.time;
    fault->recorded_end = fmax(fault->start, fault->end);
    fault->held_from = fmax(fault->start, record->confirmed);
    fault->place = place;
    fault->place.time = fault->start;
}

void history_take(struct history *history, const struct event *event)
{
    if (event->understood)
        history->recorded = true;
    if (event->type != EVENT_FAULT)
        return;

    struct fault *fault = fault_of(history, &event->fault);

    update_fault(fault, &event->fault, event->place);
    if (history->manifest)
        fault->reach = reach_of(history->manifest, &fault->record);
    fault->record.shown = NULL;
}

static int compare_faults(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->place.line != b->place.line)
        return a->place.line < b->place.line ? -1 : 1;
    return 0;
}

/* What nobody is known to have undone holds for as long as the run goes on, or the rig worked. */
static double end_of(const struct history *history, const struct fault *fault)
{
    if (!fault_is_open(fault))
        return fault->recorded_end;
    if (history->now != 0)
        return fmax(fault->start, history->now);
    return fmax(fault->recorded_end, history->manifest ? history->manifest->rig_failed : NAN);
}

void history_settle(struct history *history)
{
    double restored_until = -INFINITY, unrestored_until = -INFINITY;
    struct span *span = NULL;

    if (history->count)
        qsort(history->faults, history->count, sizeof(*history->faults), compare_faults);
    history->spans = xreallocarray(history->spans, history->count, sizeof(*span));
    history->span_count = 0;
    for (size_t i = 0; i < history->count; i++) {
        struct fault *fault = &history->faults[i];

        fault->end = end_of(history, fault);
        fault->held_until = fmin(fault->end, fault->record.reverted);
        if (fault->restored)
            restored_until = fmax(restored_until, fault->end);
        else if (fault->end > fault->start)
            unrestored_until = fmax(unrestored_until, fault->end);
        fault->restored_until = restored_until;
        fault->unrestored_until = unrestored_until;

        if (!span || fault->start > span->end) {
            double before = span ? span->time_before + span->end - span->start : 0;

            span = &history->spans[history->span_count++];
            *span = (struct span){
                .start = fault->start, .end = fault->end, .time_before = before, .first = i};
        }
        span->end = fmax(span->end, fault->end);
        span->count++;
    }
}

double history_open_since(const struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        if (fault_is_open(&history->faults[i]))
            return history->faults[i].start;
    }
    return NAN;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        forget_texts(&history->faults[i]);
        impact_free(&history->faults[i].impact);
    }
    free(history->faults);
    free(history->spans);
}

size_t history_started(const struct history *history, double time)
{
    _Static_assert(offsetof(struct fault, start) == 0, "for times_until");
    return times_until(history->faults, sizeof(struct fault), history->count, time);
}

size_t history_spans_started(const struct history *history, double time)
{
    _Static_assert(offsetof(struct span, start) == 0, "for times_until");
    return times_until(history->spans, sizeof(struct span), history->span_count, time);
}

double history_last_end(const struct history *history, double time)
{
    size_t started = history_spans_started(history, time);

    return started ? history->spans[started - 1].end : -INFINITY;
}

bool history_earlier(const struct history *history, size_t *index, double time)
{
    if (!*index)
        return false;

    const struct fault *fault = &history->faults[--*index];

    return fmax(fault->restored_until, fault->unrestored_until) >= time;
}

static bool has_held(const struct fault *fault)
{
    return fault->restored || fault->end > fault->start;
}

bool fault_may_stop(const struct fault *fault, const struct path *path)
{
    return has_held(fault) && fault->record.matched != 0 && fault->record.expect == EXPECT_OUTAGE &&
           reach_covers(&fault->reach, path);
}

bool history_covers(const struct history *history, const struct path *path, double time,
                    double grace)
{
    if (!history->count)
        return !history->recorded;
    for (size_t i = history_started(history, time + FAULT_LEAD);
         history_earlier(history, &i, time - grace);) {
        const struct fault *fault = &history->faults[i];

        if (has_held(fault) && time <= fault->end + (fault->restored ? grace : 0) &&
            reach_covers(&fault->reach, path))
            return true;
    }
    return !history->recorded;
}

bool history_excuses(const struct history *history, double time, double grace)
{
    return history_covers(history, PATH_ANY, time, grace);
}

double history_unexcused(const struct history *history, const struct path *path, double from,
                         double to)
{
    size_t span = history_spans_started(history, from), started = history_started(history, to);
    double seconds = 0;

    for (size_t i = span ? history->spans[span - 1].first : 0; i < started; i++) {
        const struct fault *fault = &history->faults[i];

        if (fault_may_stop(fault, path)) {
            seconds += fmax(0, fault->start - from);
            from = fmax(from, fault->end);
        }
    }
    return seconds + fmax(0, to - from);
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

static bool could_kill(const struct fault_record *record, const char *process)
{
    return fault_kinds[record->kind].may_restart &&
           (!*record->process || !strcmp(record->process, process));
}

bool history_explains_restart(const struct history *history, const char *process, double time)
{
    for (size_t i = history_started(history, time + FAULT_LEAD); i-- > 0;) {
        const struct fault *fault = &history->faults[i];

        if (time > fmax(fault->restored_until, fault->unrestored_until) + history->grace)
            break;
        if (time <= fault->end + history->grace && could_kill(&fault->record, process))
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
