/* What is missing from a run's evidence, and what therefore cannot be blamed on the library. */
#pragma once

#include "analyzer/checks/findings.h"
#include "analyzer/model/run.h"

/* Adds a finding for each file of faults that is missing or cut. Returns whether there is one. */
bool gaps_in_faults(const struct run *run, struct findings *out);

/* Once all checks have run: takes out what may only follow from such a gap, or from the rig. */
void gaps_set_aside(const struct run *run, bool faults_missing, struct findings *out);
