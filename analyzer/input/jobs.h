/* Spreads work on a run's files over the cores. */
#pragma once

#include "analyzer/input/settings.h"

/* Calls the job once with each index below `count`, on up to --jobs threads, and waits for all. */
void jobs_run(const struct settings *settings, size_t count,
              void (*job)(void *context, size_t index), void *context);
