/*
 * The hosts and the processes of one run, and the event loop that serves them. The run's steps are
 * written in order, and wait like this:
 *
 *     while (!what_is_awaited && supervisor_poll(run, deadline))
 *         continue;
 *
 * Deadlines are on the monotonic clock.
 */
#pragma once

#include "runner/run/process.h"

struct supervisor {
    struct run_state state;
    const struct scenario *scenario;
    struct remote *remotes;        /* one for each host of the plan */
    struct run_process *processes; /* those of the plan, then the injectors */
    size_t process_count;
    double start;      /* when the clients were started, on the monotonic clock; or 0 */
    double origin;     /* of the duration and the schedule; a slow start or recovery moves it */
    const char *fault; /* the one that holds, in words; or NULL */

    /* For live.h and evidence.h. */
    double flushed_at;
    size_t news;
    json_t *so_far; /* the analyzer's verdict so far, or NULL */
    bool has_evidence;
};

/* Handles the next events. Returns false instead at the deadline, or when the run has to stop. */
bool supervisor_poll(struct supervisor *run, double deadline);
void supervisor_sleep(struct supervisor *run, double deadline);

/* Runs a command (command.h) on a host until the deadline, and consumes it. */
bool supervisor_succeeds(struct supervisor *run, struct remote *remote, json_t *command,
                         double deadline);

/* Asks their agents to end, and waits that long for the launchers. */
void supervisor_close(struct supervisor *run, struct remote *remotes, size_t count, double timeout);

/* Whether it was cut short, or every client has ended. */
bool supervisor_is_over(const struct supervisor *run);

/* Whether any process of the role is running. */
bool supervisor_runs(const struct supervisor *run, enum role role);
