/* Shows how a run is doing: on a terminal in one live line, elsewhere in a plain line now and then.
 */
#pragma once

#include "runner/run/run.h"

/* What the preflight found. */
void progress_show_hosts(const struct run *run);

/* Call it a few times a second. */
void progress_update(const struct run *run);
