/* The files that io_run has put in a run's evidence/ folder, as the reports show them. */
#pragma once

#include "analyzer/model/run.h"

/* The verdict's "evidence": their paths within the run directory. NULL if there are none. */
json_t *attachments_list(const struct run *run);

/* The text of one of those, or NULL if it is too long to show. */
json_t *attachments_text(const struct run *run, const char *path);

/* The lines of the backtrace, with names, of the process with that log; or NULL. */
json_t *attachments_backtrace(const struct run *run, const char *log);
