/* Finds the files of a run. */
#pragma once

#include "analyzer/model/run.h"

/*
 * Fills in the manifest, the processes and the fault files, from run->settings. It fails only on
 * bad usage: a file that should be there and is not becomes a finding later.
 */
bool discover_run(struct run *run, struct error *error);
