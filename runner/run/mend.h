/*
 * When srun dies, Slurm kills every process of its step at once: the agent, the injector and its
 * guardian. Then only the injector's journal is left to undo a fault with.
 */
#pragma once

#include "runner/run/run.h"

/* Starts the launcher anew for each host whose launcher died under a fault, to replay the journal.
 */
void mend_hosts(struct run *run);
