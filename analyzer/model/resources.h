/* What a process holds of memory and descriptors in its present life, and what it got of the CPU.
 */
#pragma once

#include "analyzer/model/growth.h"
#include "analyzer/model/history.h"
#include "analyzer/model/spells.h"

#define CPU_SPELLS 256
#define TOLERATED_FDS 2

enum resource {
    RESOURCE_MEMORY, /* resident bytes, less io_demo's own buffers where the records tell them */
    RESOURCE_DESCRIPTORS,
    RESOURCES,
};

struct resources {
    struct growth growths[RESOURCES];
    bool with_buffers; /* the records do not tell them */
    double rss_peak, most_in_flight, ops;
    uint64_t closes;
    struct place last_reading;

    /* Of all its lives. */
    struct sample first, last; /* readings, if `last_reading` has a line */
    double rss_fall;           /* the most that one gave back, as when a fault idles the pool */
    double most_connections;
    bool had_enough;                /* one had enough readings to show a leak */
    struct rise longest[RESOURCES]; /* over the longest such life that has ended */
    struct spell cpu[CPU_SPELLS];
    size_t cpu_count;
};

/* Takes an interval record, which is `whole` unless the process was stopped in it. */
void resources_take(struct resources *resources, const struct history *history,
                    const struct event *event, bool whole);

void resources_begin_life(struct resources *resources);

/* What is no leak, but for `total`, which is 0, and `most_connections`, which is endless. */
struct tolerance resources_tolerance(const struct resources *resources, enum resource resource);

/* The rise over its longest life. False if none had enough readings to show a leak. */
bool resources_overall(const struct resources *resources, enum resource resource,
                       struct rise *rise);
