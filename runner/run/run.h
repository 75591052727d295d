/*
 * One test from its preflight to its last log. The steps are written in order, and run_wait runs
 * the event loop between them. A run takes over its process: it uses the default event loop,
 * catches signals, and may move into the lab.
 */
#pragma once

#include "runner/run/process.h"

enum run_mode {
    RUN_TRAFFIC,
    RUN_CHECK_ONLY,
    RUN_RESET,
    RUN_WRITE_SCRIPTS
};

/* Added to an exit code when no traffic ran, so that there is nothing to analyze. */
#define RUN_NOTHING_TO_JUDGE 16

struct run {
    struct plan *plan;
    const struct scenario *scenario;
    const char *directory;
    pid_t parent;           /* the io_run that the user started */
    struct remote *remotes; /* one for each host of the plan */
    struct process
        *processes; /* one for each process of the plan, then an injector for each host */
    struct process *injectors;

    json_t *history;           /* run.json's "processes" */
    struct strlist problems;   /* failures of the rig, or of the set-up */
    const char *stopped_early; /* as in run.json, or NULL */
    bool bad_setup, failed;
    bool under_way; /* past the preflight */
    bool stopping;
    bool resetting;        /* the preflight only has the injectors restore their ports */
    double start;          /* when the clients were started, on the monotonic clock; or 0 */
    double started, ended; /* on the wall clock; or 0 */

    json_int_t faults_planned; /* -1 if faults may come from outside */
    size_t faults_done;
    bool under_fault;
    bool path_lost; /* a fault was not restored */
};

/*
 * Returns what the run itself can tell: EXIT_FAIL if a process failed, EXIT_INCONCLUSIVE if the rig
 * did or the run was interrupted, EXIT_USAGE, or else EXIT_PASS. `directory` is absolute, and for
 * RUN_TRAFFIC has been claimed (rundir.h).
 */
int run_execute(struct plan *plan, const char *directory, enum run_mode mode, bool will_analyze);

/*
 * Waits until the condition holds, and returns whether it does. Gives up at the deadline, on the
 * monotonic clock, or when the run has to stop. A NULL condition never holds.
 */
bool run_wait(struct run *run, bool (*condition)(const struct run *run, const void *argument),
              const void *argument, double deadline);

/* Whether it was cut short, or every client has ended. */
bool run_is_over(const struct run *run);

/* Seconds of traffic so far, or -1. */
double run_elapsed(const struct run *run);

/* Notes and prints a failure of the rig. */
PRINTF(2) void run_problem(struct run *run, const char *format, ...);

/* Cuts the run short. Only the first reason counts. */
void run_stop(struct run *run, const char *reason);
