/* A run of faults, from the refusals and the `start` record to the `summary`. */
#pragma once

#include "common/schedule/timeline.h"
#include "injector/modes/target_set.h"

struct fault_run {
    struct target_set set;
    bool started;
    uint64_t rounds; /* a round is the faults that are applied together */
    uint64_t faults, failed;
};

/* Prints its refusals, and returns false if there are any. Either way fault_run_finish follows. */
bool fault_run_start(struct fault_run *run, const struct settings *settings);

/*
 * One fault on each of the round's interfaces, or on the pid. Its `start` is on the monotonic
 * clock, and its `uptime`, which is only printed, may be NAN. `process` is for the records, or
 * NULL.
 */
void fault_run_round(struct fault_run *run, const struct timeline_fault *round, pid_t pid,
                     const char *process);

/* Returns the exit code: `code`, or EXIT_INCONCLUSIVE if that is EXIT_PASS and something failed. */
enum exit_code fault_run_finish(struct fault_run *run, enum exit_code code);
