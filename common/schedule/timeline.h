/*
 * The faults of a schedule, one at a time, so that a schedule may be endless. The same schedule and
 * seed give the same timeline on every host. A timeline owns nothing and may be copied, to look
 * ahead; the schedule must outlive it.
 */
#pragma once

#include "common/schedule/schedule.h"

struct timeline_fault {
    size_t step;             /* an index into the schedule's steps */
    char *const *interfaces; /* those of the step's that this fault takes; no NULL follows them */
    size_t interface_count;
    double start;    /* seconds from the start of the schedule */
    double downtime; /* INFINITY: until stopped, and then no fault follows */
    double uptime;   /* the next fault starts at start + downtime + uptime */
};

struct timeline {
    const struct schedule *schedule;
    uint64_t random;
    double next_start;
    uint64_t pass, cycle;
    size_t position, turn;
    uint16_t order[SCHEDULE_MAX_STEPS];
};

void timeline_start(struct timeline *timeline, const struct schedule *schedule, uint64_t seed);

/* Returns false when there are no more faults. */
bool timeline_next(struct timeline *timeline, struct timeline_fault *fault);
