/*
 * Memory for one record at a time. Allocating and freeing its many small values is otherwise a
 * quarter of the work of parsing it.
 */
#pragma once

#include "common/base/text.h"
#include "common/records/fields.h"

/* A zeroed one is empty. */
struct arena {
    struct arena_block *blocks; /* the newest first */
    size_t used;                /* of that */
};

/* Call it once, before there are threads. */
void arena_install(void);

/*
 * As json_loadb. The result lasts until the next call. It must not be changed, and no reference to
 * any part of it may be taken or given up.
 */
const json_t *arena_load(struct arena *arena, struct text text);

void arena_free(struct arena *arena);
