/* From a scenario file to the JSON of each of its tests: the matrix, and overrides. */
#pragma once

#include <jansson.h>

#include "common/base/base.h"

/*
 * Turns "a.b[2].c=value" into an override. The value is JSON if it reads as that, and otherwise, or
 * with `as_text`, a string. NULL on failure.
 */
json_t *matrix_parse_override(const char *text, bool as_text, struct error *error);

/*
 * An array with a scenario for each item of the file's "matrix", or with one if it has none. The
 * overrides outrank the items. `path` names the file in errors. NULL on failure.
 */
json_t *matrix_expand(json_t *file, const char *path, const json_t *overrides, bool *is_matrix,
                      struct error *error);
