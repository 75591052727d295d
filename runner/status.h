/* What a log directory says of its run, or of its matrix's tests. */
#pragma once

#include "common/records/fields.h"

/* The progress.json of the test that is under way there, or NULL. */
json_t *status_progress(const char *directory);

/* `is_alive`: an io_run still holds the directory. Returns the exit code of --status. */
int status_print(const char *directory, bool is_alive);
