/* What has happened in one run so far, and run.json, which tells the analyzer. */
#pragma once

#include <stdatomic.h>

#include "runner/plan/plan.h"

enum run_phase {
    PHASE_PREFLIGHT,
    PHASE_RUNNING,
    PHASE_STOPPING, /* nothing cuts the run short any more */
    PHASE_CLOSING,  /* every log is complete, so a host that is lost spoils nothing */
};

struct run_state {
    struct plan *plan;
    const char *directory; /* absolute */
    atomic_uint *pulse;    /* shared with io_run, which takes a still one for a hang */
    enum run_phase phase;
    size_t faults_done;
    bool bad_setup, process_failed, fault_not_restored;

    /* As in run.json. */
    double started, ended, rig_failed; /* on clock_steady, or 0 */
    double delay; /* by which a slow start, or slow recoveries, put off the end of the duration */
    enum stop_reason stopped_early;
    json_int_t faults_planned; /* -1 if faults may come from outside */
    json_t *steps_left_out;    /* indexes into the schedule's faults, or NULL */
    struct strlist problems;
    json_t *lives; /* its "processes" */
    json_t *lines; /* or NULL */
};

/* Cuts the run short. Only the first reason counts. */
void state_stop(struct run_state *state, enum stop_reason reason);

/* Notes and prints a failure of the rig or the set-up. The run goes on if `stop` is STOP_NONE. */
PRINTF(3)
void state_problem(struct run_state *state, enum stop_reason stop, const char *format, ...);

/* Counts lines that have been written to a file of the run. */
void state_count_lines(struct run_state *state, const char *file, size_t count);

/* Replaces run.json, and the scenario that repeats the run. A failure is a problem of the run. */
bool state_save(struct run_state *state);

/*
 * For a run whose supervisor is gone, and has not recorded the end: adds the state's `ended` and
 * the problem to its run.json, or saves the state with them if it wrote none.
 */
void state_save_abandoned(struct run_state *state, const char *problem);
