/*
 * An injection is one fault on one target. A batch of them goes side by side from the journal's
 * first line to their last record, through the operations that each kind of fault provides.
 */
#pragma once

#include "common/schedule/schedule.h"
#include "injector/faults/measure.h"
#include "injector/host/command.h"
#include "injector/host/probe.h"

enum injection_phase {
    PHASE_APPLYING,
    PHASE_HOLDING,
    PHASE_REVERTING,
    PHASE_RESTORING,
    PHASE_OVER,
};

struct injection {
    /* Set by whoever makes it. One from the journal has no step, target or probe. */
    const struct fault_ops *ops;
    const struct schedule_step *step;
    struct target *target;
    struct probe *probe;
    struct journal_entry *entry; /* NULL keeps it out of the journal */
    json_t *record;              /* as docs/records.md has it */
    json_t *undo;                /* all that `revert` and `restored` may rely on */
    double restore_timeout;
    bool resets; /* it is for --reset, which also raises what was found down */

    /* For a kind that runs commands. When the undo starts, one is killed and the rest zeroed. */
    struct command command;
    struct command_tally {
        size_t ended;
        struct error failure; /* the first, or empty */
    } commands;

    /* injection.c's own. Times are monotonic. */
    struct batch *batch;
    enum injection_phase phase;
    double phase_started, deadline, confirmed_at, retry_at, usable_at;
    bool applied;
    unsigned failed_reverts;
    struct measurement measurement;
};

/* Those that give a poll_result are called again while it is pending, and must not block. */
struct fault_ops {
    bool needs_net_admin;
    bool cuts_links; /* on a bond, those of its members */
    bool off_host; /* it acts elsewhere: it outlasts a reboot, and only its own `revert` ends it */

    /* The kind's refusals, before the first fault. Changes nothing. May be NULL. */
    bool (*check)(const struct schedule_step *step, const struct target *target,
                  struct error *error);

    /* The undo, which is journalled before `apply` is called. NULL on failure. */
    json_t *(*plan)(const struct injection *injection, struct error *error);

    enum poll_result (*apply)(struct injection *injection, struct error *error);

    /* Done while the kernel or the port shows the fault. */
    enum poll_result (*confirm)(struct injection *injection, struct error *error);

    /* Must be safe when `apply` did not happen or only partly, and when repeated. */
    enum poll_result (*revert)(struct injection *injection, struct error *error);

    /* Done once the target is usable again. */
    enum poll_result (*restored)(struct injection *injection, struct error *error);

    /* For --reset: takes any such fault off an interface without a journal. May be NULL. */
    bool (*purge)(int index, struct error *error);
};

/* A zeroed one is empty. */
struct batch {
    struct injection *items;
    size_t count;
    bool recorded;          /* their records go to --events */
    bool undo_only;         /* they have their `undo` already, and are not applied */
    double start, downtime; /* the plan, on the monotonic clock */
    const char *undo_line;  /* printed before the first undo, or NULL */
};

/* The batch takes over its record and undo, and with `undo_only` its journal entry. */
void injection_add(struct batch *batch, const struct injection *injection);

/*
 * Applies them now, and undoes them at `start` + `downtime`, or when the loop stops. A fault that
 * shows late still lasts half its downtime. Once all are over it frees them, and returns how many
 * ended as not_applied or not_restored.
 */
size_t injection_run(struct batch *batch);
