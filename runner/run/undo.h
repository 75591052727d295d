/*
 * Faults whose end nobody has reported, since an injector, its host or the supervisor was lost.
 * Their injector, its guardian or neither may be undoing them. The host's journal is replayed until
 * its targets are free and up, or else a problem of the run names the host.
 */
#pragma once

#include "runner/run/supervisor.h"

/* Those of injectors that have ended, on hosts that still answer. */
void undo_through_agents(struct supervisor *run);

/* Those on hosts that were lost, or with `everywhere` on any host of the schedule. */
void undo_through_launchers(struct supervisor *run, bool everywhere);
