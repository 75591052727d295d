/* Runs the schedule: one fault at a time, on whichever host it belongs to. */
#pragma once

#include "runner/run/run.h"

/* How many fault records the schedule makes if nothing delays it. */
json_int_t faults_count(const struct plan *plan);

/* "link eth0 on node1 for 2 s". The caller frees it. */
char *faults_describe(const struct plan *plan, const struct timeline_fault *fault);

/* Returns when the traffic's time is over, or the run has to stop. */
void faults_run(struct run *run);
