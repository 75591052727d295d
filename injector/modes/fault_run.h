/* A run of faults, from the refusals and the `start` record to the `summary`. */
#pragma once

#include "common/schedule/timeline.h"
#include "injector/modes/target_set.h"

struct fault_run {
    struct target_set set;
    uint64_t rounds; /* a round is the faults that are applied together */
    uint64_t faults, failed;
};

/* Returns the exit code. Unless the run is refused, `mode` runs its rounds; false is bad input. */
enum exit_code fault_run_execute(const struct settings *settings,
                                 bool (*mode)(struct fault_run *run));

/*
 * One fault on each of the round's interfaces, or on the pid. Its `start` is on the monotonic
 * clock, and its `uptime`, which is only printed, may be NAN. `process` is for the records, or
 * NULL.
 */
void fault_run_round(struct fault_run *run, const struct timeline_fault *round, pid_t pid,
                     const char *process);
