/* Drives a worker for a role: its steps, its timers, and its orderly end. */
#pragma once

#include "iodemo/connect/conn.h"
#include "iodemo/ops/inbox.h"

struct worker_loop {
    struct worker worker;
    const struct role_ops *role;
    struct inbox *inbox; /* NULL for a client of active messages */
    uint64_t last_trim;
    bool finished;
    ev_timer tick, report;
    ev_io stop_request, state_request;
};

/* None of its own functions runs inside UCX's progress. */
struct role_ops {
    struct conn_handlers conn;
    double tick_seconds;
    uint64_t (*step)(struct worker_loop *loop); /* as poller.step; may be NULL */
    void (*tick)(struct worker_loop *loop);     /* keeps deadlines */
    void (*on_stop)(struct worker_loop *loop);  /* starts ending every connection */

    /* Prints an interval's report lines, and returns the role's own fields for its record. */
    json_t *(*report)(struct worker_loop *loop, double seconds);
};

/* Opens the worker, and runs it until a stop has ended every connection. The loop starts zeroed. */
void loop_run(struct worker_loop *loop, struct demo_process *process, const struct role_ops *role);

/* Starts an orderly end, if it has not started. Not inside UCX's progress. */
void loop_stop(struct worker_loop *loop, enum exit_status status, enum exit_code code);

/* Has the summary written, closes the worker, and returns the exit code. Exits if UCX is stuck. */
int loop_conclude(struct worker_loop *loop);
