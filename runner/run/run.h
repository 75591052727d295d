/*
 * One test from its preflight to its last log. A run takes over its process until that exits: it
 * uses the default event loop, catches signals, may move into the lab, and frees little.
 */
#pragma once

#include "runner/run/state.h"

enum run_mode {
    RUN_TRAFFIC,
    RUN_DRY,
    RUN_CHECK_ONLY,
    RUN_RESET,
    RUN_WRITE_SCRIPTS,
    RUN_MODES,
};

/* In the exit status of a run that has left nothing unrecorded. No other way to exit sets it. */
#define RUN_COMPLETE 16

/*
 * Returns an exit status. Its code is no verdict: EXIT_USAGE for a bad set-up, EXIT_FAIL if a
 * process failed, EXIT_INCONCLUSIVE if the rig did or the run was interrupted, or else EXIT_PASS.
 * For RUN_TRAFFIC the state's directory has been claimed (rundir.h).
 */
int run_execute(const struct run_state *initial, enum run_mode mode);

/* In a new process, after a run's has died: makes sure that no host has a fault left (undo.h). */
int run_undo(const struct run_state *initial);
