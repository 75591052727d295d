/*
 * The local lab: a network namespace for each host, and one for the switch, with a bridge for each
 * interface. Only descriptors and processes hold them, so they cannot outlive the run.
 */
#pragma once

#include "runner/plan/plan.h"

/*
 * Moves this process into the switch for good, and into a user namespace if it lacks the rights
 * otherwise. Call this before the event loop exists.
 */
bool lab_create(struct plan *plan, struct error *error);

/* A `prepare` for common/base/child.h, which puts the child on a struct plan_host. */
bool lab_enter(void *host, struct error *error);
