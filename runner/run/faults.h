/* Runs the schedule: one fault at a time, on whichever host it belongs to. */
#pragma once

#include "runner/run/supervisor.h"

/* Returns when the traffic's time is over, or the run has to stop. */
void faults_run(struct supervisor *run);
