/* The words for one item of "moved" in a fault record's "gids". */
#pragma once

#include "common/records/fields.h"

/* The caller frees it. */
char *gid_move_describe(const json_t *move);
