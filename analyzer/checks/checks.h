/* The checks that need the whole run. They add to its findings and notes. */
#pragma once

#include "analyzer/model/run.h"

/* That each process was there, carried traffic, lasted, and ended as it should. */
void check_processes(struct run *run);

/* That the rig worked, and the faults were applied, hit the traffic and were undone. */
void check_rig(struct run *run);

/* That each limit that was asked for could be measured at least once. */
void check_limits(struct run *run);

enum effect {
    EFFECT_NOT_APPLIED,
    EFFECT_OUTSIDE,
    EFFECT_MISSED,
    EFFECT_UNSEEN,
    EFFECT_RIDDEN_OUT,
    EFFECT_RECONNECTED,
    EFFECT_NOT_RECOVERED,
};

enum effect fault_effect(const struct run *run, const struct fault *fault);
const char *effect_name(enum effect effect);
