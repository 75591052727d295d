/* Everything that can be checked on the hosts before traffic starts. */
#pragma once

#include "runner/run/supervisor.h"

/*
 * Waits for the agents, completes the plan with what they find, and shows it or adds to the run's
 * problems. With `resetting` it only has the injectors restore their ports. Returns false if there
 * are problems, or if the run was interrupted.
 */
bool preflight_run(struct supervisor *run, bool resetting);
