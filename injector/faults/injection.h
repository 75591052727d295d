/*
 * One fault on one target, and what each kind of fault must provide. injector/faults/kinds.h takes
 * faults through their phases.
 */
#pragma once

#include "common/schedule/schedule.h"
#include "injector/base/poll_result.h"
#include "injector/faults/measure.h"
#include "injector/host/command.h"
#include "injector/host/probe.h"
#include "injector/undo/target.h"

enum fault_phase {
    PHASE_APPLYING,
    PHASE_HOLDING,
    PHASE_REVERTING,
    PHASE_RESTORING,
    PHASE_OVER,
};

struct fault {
    /* Set by whoever makes the fault. One from the journal has no step, target or probe. */
    enum fault_kind kind;
    const struct schedule_step *step;
    struct target *target;
    struct probe *probe;
    struct journal_entry *entry; /* NULL keeps the fault out of the journal */
    json_t *record;              /* as docs/records.md has it */
    json_t *undo;                /* all that `revert` and `restored` may rely on */
    double confirm_timeout, restore_timeout;
    bool undo_only; /* this process did not apply it */
    bool recorded;  /* its record goes to --events */

    /* The kinds' own. */
    struct command command;

    /* The engine's own. Times are monotonic. */
    enum fault_phase phase;
    double phase_started, deadline, confirmed_at, retry_at, usable_at;
    bool applied;
    unsigned failed_reverts;
    struct evidence evidence;
};

/* The last four are polled, and must not block. */
struct fault_ops {
    /* The kind's refusals, before the first fault. Changes nothing. May be NULL. */
    bool (*check)(const struct schedule_step *step, const struct target *target,
                  struct error *error);

    /* The undo, which is journalled before `apply` is called. NULL on failure. */
    json_t *(*plan)(const struct fault *fault, struct error *error);

    enum poll_result (*apply)(struct fault *fault, struct error *error);

    /* Done while the kernel or the port shows the fault. */
    enum poll_result (*confirm)(struct fault *fault, struct error *error);

    /* Must be safe when `apply` did not happen or only partly, and when repeated. */
    enum poll_result (*revert)(struct fault *fault, struct error *error);

    /* Done once the target is usable again. */
    enum poll_result (*restored)(struct fault *fault, struct error *error);
};

extern const struct fault_ops fault_link_ops, fault_exec_ops, fault_filter_ops, fault_pause_ops;

/* NULL for a kind that io_injector does not have. */
const struct fault_ops *fault_ops_of(enum fault_kind kind);

/* The "path" of its undo, as injector/faults/net_path.h describes it. */
json_t *fault_path(const struct fault *fault);

/* A field of its record, or "". */
const char *fault_text(const struct fault *fault, const char *key);

/* Sets a field of its record to the wall time of a monotonic time. */
void fault_stamp(struct fault *fault, const char *key, double time);

/* Frees its record and undo. */
void fault_free(struct fault *fault);
