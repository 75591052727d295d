/*
 * Takes what a bug report needs from the hosts, into the run's evidence/ folder. Evidence that
 * cannot be had in time is left out, and never changes the verdict.
 */
#pragma once

#include "runner/run/supervisor.h"

/*
 * Asks for the stacks and the state of the processes concerned and of their peers, and for the
 * facts of their hosts. Does nothing while an earlier call's are still being taken.
 */
void evidence_begin(struct supervisor *run, const char *why);

/* Saves what has come in. The first returns at once, and the second once all has, or is overdue. */
void evidence_step(struct supervisor *run);
void evidence_await(struct supervisor *run);

/* Once the processes have ended: names the frames of each crash, and takes any facts not yet taken.
 */
void evidence_conclude(struct supervisor *run);
