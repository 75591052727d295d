/*
 * The network path that a fault must leave as it found it: an interface, its active RDMA ports, and
 * its routes and addresses. It is the "path" of the undo, so that a process that has only the
 * journal can restore it and wait for it. Kinds use these in, or as, their operations.
 */
#pragma once

#include "injector/faults/injection.h"

/* A new undo. `with_state` also saves what the kernel drops with a link. NULL on failure. */
json_t *net_path_plan(const struct target *target, bool with_state, struct error *error);

int net_path_index(const struct injection *injection);

/* Done once the interface has lost its carrier, or one of its ports is no longer active. */
enum poll_result net_path_is_down(struct injection *injection, struct error *error);

/* Puts back as much of the saved state as the kernel takes for now. True if that was all. */
bool net_path_put_back(struct injection *injection, struct error *error);

/* Done once the carrier, all the saved state, and the ports that were active are back. */
enum poll_result net_path_is_restored(struct injection *injection, struct error *error);
