/*
 * One test from its preflight to its last log. A run takes over its process until that exits: it
 * uses the default event loop, catches signals, may move into the lab, and frees little.
 */
#pragma once

#include "runner/plan/plan.h"

enum run_mode {
    RUN_TRAFFIC,
    RUN_CHECK_ONLY,
    RUN_RESET,
    RUN_WRITE_SCRIPTS
};

/* Added to an exit code when no traffic ran, so that there is nothing to analyze. */
#define RUN_NOTHING_TO_JUDGE 16

/*
 * Returns what the run itself can tell: EXIT_FAIL if a process failed, EXIT_INCONCLUSIVE if the rig
 * did or the run was interrupted, EXIT_USAGE, or else EXIT_PASS. `directory` is absolute, and for
 * RUN_TRAFFIC has been claimed (rundir.h).
 */
int run_execute(struct plan *plan, const char *directory, enum run_mode mode, bool will_analyze);
