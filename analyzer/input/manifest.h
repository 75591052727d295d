/* Look-ups in run.json (docs/records.md). The manifest may be NULL, for a run that has none. */
#pragma once

#include <jansson.h>

#include "common/base/base.h"

/* NULL on failure. */
json_t *manifest_load(const char *path, struct error *error);

/* The last process whose "log" or "events" is that file, which may have been gzipped since. */
json_t *manifest_process(const json_t *manifest, const char *key, const char *file);

json_t *manifest_host(const json_t *manifest, const char *name);

/* How far a host's clock is ahead of the run's; 0 if that is not known. */
double manifest_clock_offset(const json_t *manifest, const char *host);

/* Whether `file` is `name`, or `name` with .gz. */
bool manifest_same_file(const char *name, const char *file);
