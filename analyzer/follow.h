/*
 * --follow: judges a run as it goes, for as long as io_run keeps its progress.json.
 *
 * One analysis takes each event once, a little behind the run. For a verdict so far, a forked copy
 * of it reads the rest, and concludes as if the run ended there.
 */
#pragma once

#include "analyzer/analyze.h"

/* Stands in for analysis_open, and returns when the run is over. */
bool follow_run(struct analysis *analysis, char *const argv[], struct error *error);
