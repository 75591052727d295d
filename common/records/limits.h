/* The "analyzer" object of a scenario, which io_run checks and io_analyzer finds in run.json. */
#pragma once

#include "common/base/strlist.h"
#include "common/options/config.h"

/* NULL-terminated. */
extern const char *const limits_keys[];

/* Its "no_traffic" where it gives none. */
double limits_default_no_traffic(double duration);

/*
 * Adds the flags of io_analyzer that the object stands for, in a scenario of that duration. The
 * object may be NULL. Other keys are passed over, and paths are taken as they are.
 */
bool limits_to_flags(json_t *object, const char *where, double duration, struct strlist *flags,
                     struct error *error);
