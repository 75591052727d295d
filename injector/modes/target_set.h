/* The targets of a schedule: found, checked and locked before anything changes. */
#pragma once

#include "injector/faults/injection.h"
#include "injector/modes/settings.h"

/* One of a step's interfaces, or its process. */
struct step_target {
    const struct schedule_step *step;
    const char *name; /* as the step has it; NULL for a process */
    struct target *target;
    struct probe *probe; /* or NULL */
};

struct target_set {
    const struct settings *settings;
    struct host host;
    struct target **targets; /* each one once */
    size_t count;
    struct step_target *uses; /* in the schedule's order */
    size_t use_count;
    struct strlist refusals;
};

/* Each stage prints all its refusals, and returns false if there were any. */

/* Finds the targets, and claims the interfaces. It changes nothing. */
bool target_set_find(struct target_set *set, const struct settings *settings);

/* Locks their journal entries. Replay the journal first. */
bool target_set_hold(struct target_set *set);

/* Checks that each target is healthy, and safe to take away. */
bool target_set_check(struct target_set *set);

void target_set_free(struct target_set *set);
