#include "analyzer/model/lapse.h"

#define SAME_MOMENT 0.25

/* Without run.json, nothing says how far apart the hosts' clocks are. */
static double margin_of(const struct fault *fault)
{
    return fault->reach.known ? 0.25 : FAULT_LEAD;
}

/*
 * Whether the connection had not got over the fault when it stopped. An endpoint that is older than
 * the fault's end may learn of it at any time, from a timer or from its next operation.
 */
static bool lingers(const struct history *history, const struct fault *fault,
                    struct standing standing, double since)
{
    double end = fault->end + margin_of(fault);

    if (standing.cleared > end)
        return false;
    return since <= fault->end + history->grace || standing.connected <= end;
}

const struct fault *lapse_excuse(const struct history *history, struct standing standing,
                                 double since, double until)
{
    double earliest = fmin(since - history->grace, standing.connected - FAULT_LEAD);
    const struct fault *excuse = NULL;

    earliest = fmax(earliest, standing.cleared - FAULT_LEAD);
    for (size_t i = history_started(history, until + FAULT_LEAD);
         history_earlier(history, &i, earliest);) {
        const struct fault *fault = &history->faults[i];

        if (fault_may_stop(fault, &standing.path) && fault->start - margin_of(fault) <= until &&
            lingers(history, fault, standing, since))
            excuse = fault;
    }
    return excuse;
}

static enum lapse_setting setting_under(const struct history *history, const struct fault *fault,
                                        const struct lapse *lapse, struct standing standing)
{
    if (!reach_covers(&fault->reach, &standing.path))
        return lapse->since.time <= fault->end + FAULT_LEAD ? LAPSE_OUT_OF_REACH : LAPSE_NO_FAULT;
    if (fault->record.expect == EXPECT_SLOWDOWN)
        return lingers(history, fault, standing, lapse->since.time) ? LAPSE_IN_SLOWDOWN
                                                                    : LAPSE_NO_FAULT;
    return lapse->failed ? LAPSE_AFTER_RECOVERY : LAPSE_NO_FAULT;
}

void lapse_place(struct lapse *lapse, const struct history *history, struct standing standing)
{
    double earliest = lapse->since.time - history->grace;

    /* The latest fault that has anything to do with it, but a slowdown before any other. */
    for (size_t i = history_started(history, lapse->until);
         lapse->setting != LAPSE_IN_SLOWDOWN && history_earlier(history, &i, earliest);) {
        enum lapse_setting setting = setting_under(history, &history->faults[i], lapse, standing);

        if (setting == LAPSE_IN_SLOWDOWN || (setting && !lapse->setting)) {
            lapse->setting = setting;
            lapse->fault = i + 1;
        }
    }
}

static double excess_of(const struct lapse *lapse)
{
    return lapse->until - lapse->since.time - lapse->allowed;
}

static bool are_alike(const struct lapse *a, const struct lapse *b)
{
    return a->failed == b->failed && a->by_deadline == b->by_deadline && a->setting == b->setting &&
           fabs(a->since.time - b->since.time) < SAME_MOMENT;
}

void lapses_add(struct lapses *lapses, struct lapse lapse)
{
    lapse.count = 1;
    if (lapses->count && are_alike(&lapses->items[lapses->count - 1], &lapse)) {
        struct lapse *last = &lapses->items[lapses->count - 1];

        lapse.count = ++last->count;
        if (excess_of(&lapse) > excess_of(last))
            *last = lapse;
        return;
    }
    if (lapses->count == lapses->capacity) {
        lapses->capacity = 2 * lapses->capacity + 16;
        lapses->items = xreallocarray(lapses->items, lapses->capacity, sizeof(lapse));
    }
    lapses->items[lapses->count++] = lapse;
}
