/* Reads fault records, or the stock corrupter's log, into a history. */
#pragma once

#include "analyzer/model/history.h"

/*
 * What the injector says went wrong, and what cannot be read, becomes findings. `name` is how they
 * call the file; it must outlive them. The manifest, which may be NULL, gives the clock offsets.
 */
void fault_log_read(const char *path, const char *name, const json_t *manifest,
                    struct history *history, struct findings *findings);
