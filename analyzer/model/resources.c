#include "analyzer/model/resources.h"

/* Slower growth cannot be told from that of a heap's fragments, or of a few late closes. */
static const struct tolerance tolerances[RESOURCES] = {
    [RESOURCE_MEMORY] = {.seconds = 2.5,
                         .pace = {[AXIS_SECONDS] = 100,
                                  [AXIS_OPERATIONS] = 1,
                                  [AXIS_RECONNECTS] = 1024,
                                  [AXIS_FAULTS] = 1024},
                         .each_connection = 256 << 10,
                         .each_in_flight = 64 << 10,
                         .most_connections = INFINITY},
    [RESOURCE_DESCRIPTORS] = {.seconds = 2.5,
                              .pace = {[AXIS_SECONDS] = 1e-4,
                                       [AXIS_OPERATIONS] = 1e-6,
                                       [AXIS_RECONNECTS] = 0.1,
                                       [AXIS_FAULTS] = 0.1},
                              .each_connection = 4,
                              .most_connections = INFINITY},
};

/* The buffer pool follows the load, which can rise for some seconds. */
#define SECONDS_WITH_BUFFERS 7.5

struct tolerance resources_tolerance(const struct resources *resources, enum resource resource)
{
    struct tolerance tolerance = tolerances[resource];

    if (resource == RESOURCE_MEMORY && resources->with_buffers) {
        tolerance.seconds = SECONDS_WITH_BUFFERS;
        tolerance.has_pool = true;
    }
    return tolerance;
}

bool resources_overall(const struct resources *resources, enum resource resource, struct rise *rise)
{
    struct tolerance tolerance = resources_tolerance(resources, resource);
    const struct rise *earlier = &resources->longest[resource];

    if (!growth_overall(&resources->growths[resource], &tolerance, rise) ||
        rise->over[AXIS_SECONDS] < earlier->over[AXIS_SECONDS])
        *rise = *earlier;
    return rise->over[AXIS_SECONDS] > 0;
}

static void take_cpu(struct resources *resources, const struct sample *sample)
{
    struct spell spell = {.from = sample->from,
                          .to = sample->to,
                          .seconds = sample->to - sample->from,
                          .reports = 1,
                          .cpu = sample->usage.cpu,
                          .cpu_wait = sample->usage.cpu_wait};

    if (!sample->usage.has_cpu || !(spell.seconds > 0))
        return;
    /* By how crowded the core is, so that all times with no waiting are alike, busy or idle. */
    spell.level = 2 * log1p(spell.cpu_wait / (spell.cpu + spell.seconds / 20));
    spells_add(resources->cpu, &resources->cpu_count, CPU_SPELLS, spell);
}

static void take_reading(struct resources *resources, const struct history *history,
                         const struct sample *sample)
{
    struct reading reading = {
        .at = {[AXIS_SECONDS] = sample->to,
               [AXIS_OPERATIONS] = resources->ops,
               [AXIS_RECONNECTS] = (double)resources->closes,
               [AXIS_FAULTS] = (double)history_spans_started(history, sample->to)},
        .connections = sample->usage.connections,
        .most_in_flight = resources->most_in_flight};
    struct rise rise;

    reading.value = sample->rss - sample->usage.buffers;
    growth_add(&resources->growths[RESOURCE_MEMORY], reading);
    reading.value = sample->fds;
    growth_add(&resources->growths[RESOURCE_DESCRIPTORS], reading);
    if (!resources->had_enough)
        resources->had_enough = resources_overall(resources, RESOURCE_MEMORY, &rise);
}

void resources_take(struct resources *resources, const struct history *history,
                    const struct event *event, bool whole)
{
    const struct sample *sample = &event->interval.sample;

    take_cpu(resources, sample);
    resources->ops += sample->ops;
    resources->most_connections = fmax(resources->most_connections, sample->usage.connections);
    resources->most_in_flight = fmax(resources->most_in_flight, sample->usage.in_flight);
    resources->rss_peak = fmax(resources->rss_peak, sample->rss);
    resources->rss_fall = fmax(resources->rss_fall, resources->rss_peak - sample->rss);
    /* Readings are taken while traffic flows, so that like meets like. */
    if (!whole || !sample->ops)
        return;
    /* Once the buffers are known, a reading without them is none. A fault drains the pool. */
    if (!resources->growths[RESOURCE_MEMORY].count)
        resources->with_buffers = !sample->usage.has_buffers;
    if (resources->with_buffers ? sample->to < history_last_end(history, sample->to)
                                : !sample->usage.has_buffers)
        return;
    take_reading(resources, history, sample);
    if (!(resources->first.rss > 0))
        resources->first = *sample;
    resources->last = *sample;
    resources->last_reading = event->place;
}

void resources_begin_life(struct resources *resources)
{
    for (int resource = 0; resource < RESOURCES; resource++) {
        struct rise rise;

        resources_overall(resources, resource, &rise);
        resources->longest[resource] = rise;
        resources->growths[resource].count = 0;
        resources->growths[resource].swing = 0;
    }
    resources->rss_peak = resources->most_in_flight = 0;
}
