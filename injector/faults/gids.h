/*
 * The GIDs of a target's ports around a fault. A GID is its address, type and interface. It has
 * moved if it is back under another index or on another port, which strands what was bound to it.
 */
#pragma once

#include "injector/undo/target.h"

struct gid_snapshot {
    const struct target *target;
    json_t *table;   /* as rdma_gids gives them, each with its "port" */
    json_t *lasting; /* those that are not of a temporary address */
};

void gids_take(struct gid_snapshot *before, const struct target *target);
void gids_free(struct gid_snapshot *before);

/*
 * Whether each lasting GID is on some port of the host again, unless its interface is gone or down.
 * The error names one that is not.
 */
bool gids_are_back(const struct gid_snapshot *before, struct error *error);

/* A record's "gids", or NULL if nothing has changed. */
json_t *gids_changes(const struct gid_snapshot *before);
