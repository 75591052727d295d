/*
 * The network path that a fault must leave as it found it. It is kept as JSON within the fault's
 * undo, so that a process that has only the journal can restore it and wait for it.
 */
#pragma once

#include "injector/base/poll_result.h"
#include "injector/undo/target.h"

/* Fails if it was renamed. nftables and site commands go by the name, and would miss it. */
bool path_has_name(const struct target *target, struct error *error);

/* The same, and if it is down, has no carrier, or has RDMA ports and none active. */
bool path_check(const struct target *target, struct error *error);

/* `with_state` also saves what the kernel drops with a link. NULL on failure. */
json_t *path_describe(const struct target *target, bool with_state, struct error *error);

int path_index(const json_t *path);

/* Done once the interface has lost its carrier, or one of its ports is no longer active. */
enum poll_result path_is_cut(const json_t *path, struct error *error);

/* Puts back as much of the saved state as the kernel takes for now. */
void path_put_back(json_t *path);

/* Done once the carrier, all the saved state, and the ports that were active are back. */
enum poll_result path_is_whole(json_t *path, struct error *error);
