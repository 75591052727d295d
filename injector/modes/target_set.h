/* The targets of a schedule: found, checked and locked before anything changes. */
#pragma once

#include "injector/faults/injection.h"
#include "injector/modes/settings.h"

/* A step's targets, in the order of its interfaces; or its one process, if it has a pid. */
struct rig_step {
    size_t count;
    struct target *targets[SCHEDULE_MAX_INTERFACES];
    struct probe *probes[SCHEDULE_MAX_INTERFACES];
};

struct rig {
    const struct settings *settings;
    struct host host;
    struct target **targets; /* each one once */
    size_t target_count;
    struct rig_step *steps;
    struct strlist refusals;
};

/* Each stage prints all its refusals, and returns false if there were any. */

/* Finds the targets, and claims the interfaces. It changes nothing. */
bool rig_find(struct rig *rig, const struct settings *settings);

/* Locks their journal entries. Replay the journal first. */
bool rig_hold(struct rig *rig);

/* Checks that each target is healthy, and safe to take away. */
bool rig_check(struct rig *rig);

void rig_free(struct rig *rig);

/* A fault of a step on one of its targets, or with a NULL target on none yet. */
struct fault rig_make_fault(const struct rig *rig, size_t step, struct target *target,
                            struct probe *probe);
