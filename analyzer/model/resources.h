/* A process's resident memory and open descriptors, read once in each cycle of its present life. */
#pragma once

#include "analyzer/model/growth.h"
#include "analyzer/model/history.h"

/* A leak may come with each fault or with each reconnect, and churn makes those differ. */
enum cycle {
    CYCLE_FAULT,
    CYCLE_RECONNECT,
    CYCLE_KINDS,
};

struct resources {
    struct growth rss[CYCLE_KINDS], fds[CYCLE_KINDS];
    double rss_peak;
    uint64_t closes;
    struct place last_reading;

    /* Of all its lives. */
    struct sample first, last; /* readings, if `last_reading` has a line */
    double rss_fall;           /* the most that one gave back, as when a fault idles the pool */
    bool had_enough;           /* one had readings of enough cycles to tell a leak */
};

/* Takes an interval record, which is `whole` unless the process was stopped in it. */
void resources_take(struct resources *resources, const struct history *history,
                    const struct event *event, bool whole);

void resources_begin_life(struct resources *resources);
