/* An io_demo or an injector of a run: keeps its logs, and notes what they say and how it ends. */
#pragma once

#include "runner/remote/remote.h"
#include "runner/run/keeper.h"
#include "runner/run/meter.h"
#include "runner/run/testimony.h"

#define UNDO_ADVICE "a fault may be left on %s; run io_injector --reset there"

struct run_process {
    struct run_state *state;
    enum role role;
    const struct plan_process *plan; /* NULL for an injector */
    struct remote *remote;
    struct task task;

    char *label; /* for messages */
    struct keeper keeper;
    struct testimony testimony;
    struct lines lines[STREAM_COUNT];
    struct error last_line;

    json_t *life;           /* its latest in run.json; NULL before the first start */
    enum ended_by ended_by; /* what that will say */
    bool ready;             /* a server listens; an injector takes orders */
    size_t busy;            /* an injector: the targets of its fault that have no last record yet */
    bool pauses;            /* and whether that target is a process */
    size_t unheard;         /* those that have no record at all */
    double ordered_at;      /* and when it was given the fault, on the steady clock */
    pid_t reported_pid;     /* io_demo's own word, or 0; not the task's if a wrapper forked */
    bool stock, refused_usage;
    /* An injector's own, for steps that set none; or 0. */
    double confirm_timeout, restore_timeout;
    bool failed;    /* it crashed, found corruption, or ended by itself as it should not */
    bool concluded; /* its summary is written, and only UCX's clean-up is left */
    struct traffic_meter meter;
};

/* The remote has been opened. Like the run, the process is never freed. */
void process_init(struct run_process *process, struct run_state *state,
                  const struct plan_process *plan, struct remote *remote);

/* Starts it, or starts it again. A failure stops the run. */
void process_start(struct run_process *process);

/*
 * Asks it to stop, with SIGINT, or else kills it, and notes why it is going to end. An injector is
 * asked by the end of its input.
 */
void process_end(struct run_process *process, enum ended_by ended_by);

/* Whether io_demo itself, and not a wrapper, is all that is waited for, and has done its work. */
bool process_is_cleaning_up(const struct run_process *process);
