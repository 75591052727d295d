#include "analyzer/model/impact.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Ties go by name, so that the result does not depend on which thread came first. */
static bool is_worse(const struct victim *a, const struct victim *b)
{
    return a->harm != b->harm ? a->harm > b->harm : strcmp(a->log, b->log) < 0;
}

static void keep_worst(const struct impact *impact, struct victims *list,
                       const struct victim *victim)
{
    size_t at = list->count;

    if (list->count < (impact->only_worst ? 1 : IMPACT_KEPT))
        list->items = xreallocarray(list->items, ++list->count, sizeof(*victim));
    for (; at > 0 && is_worse(victim, &list->items[at - 1]); at--) {
        if (at < list->count)
            list->items[at] = list->items[at - 1];
    }
    if (at < list->count)
        list->items[at] = *victim;
}

void impact_add_outage(struct impact *impact, struct victim victim, double stopped, bool failed)
{
    victim.harm = isnan(victim.recovery) ? INFINITY : victim.recovery;
    pthread_mutex_lock(&lock);
    impact->affected++;
    if (failed)
        impact->failed++;
    if (isnan(victim.recovery))
        impact->unrecovered++;
    impact->detect = fmax(impact->detect, victim.detect);
    impact->deadline = fmax(impact->deadline, victim.deadline);
    impact->stopped = fmax(impact->stopped, stopped);
    impact->recovery = fmax(impact->recovery, victim.recovery);
    keep_worst(impact, &impact->connections, &victim);
    pthread_mutex_unlock(&lock);
}

void impact_add_path(struct impact *impact, struct victim victim)
{
    victim.harm = -victim.after / victim.before;
    pthread_mutex_lock(&lock);
    keep_worst(impact, &impact->paths, &victim);
    pthread_mutex_unlock(&lock);
}

void impact_add_rates(struct impact *impact, double before, double after)
{
    pthread_mutex_lock(&lock);
    impact->before += before;
    impact->after += after;
    pthread_mutex_unlock(&lock);
}

void impact_add_untouched(struct impact *impact)
{
    pthread_mutex_lock(&lock);
    impact->untouched++;
    pthread_mutex_unlock(&lock);
}

void impact_free(struct impact *impact)
{
    free(impact->connections.items);
    free(impact->paths.items);
}
