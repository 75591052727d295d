/* Everything that can be checked on the hosts before traffic starts. */
#pragma once

#include "runner/run/run.h"

/*
 * Waits for the agents, completes the plan with what they find, and adds to the run's problems.
 * Returns false if there are any, or if the run was interrupted.
 */
bool preflight(struct run *run);
