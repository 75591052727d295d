/*
 * The network path that a fault must leave as it found it: an interface, its active RDMA ports, and
 * its routes and addresses. It is the "path" of the undo, so that a process that has only the
 * journal can restore it and wait for it. Kinds use these in, or as, their operations.
 *
 * For a kind that cuts links, a bond's path has "members": the paths of those that are not down.
 */
#pragma once

#include "injector/faults/injection.h"

/* A new undo. `with_state` also saves what the kernel drops with a link. NULL on failure. */
json_t *net_path_plan(const struct injection *injection, bool with_state, struct error *error);

int net_path_index(const struct injection *injection);

/* Sets the interface down, or for a bond its members. */
bool net_path_set_down(const struct injection *injection, struct error *error);

/* Sets the interface and its members up, as far as it can. One that is gone is no failure. */
bool net_path_set_up(const struct injection *injection, struct error *error);

/*
 * Done once the interface has lost its carrier, or one of its ports is no longer active. For a
 * bond, once each member has lost its own carrier.
 */
enum poll_result net_path_is_down(struct injection *injection, struct error *error);

/* Done once any of that has happened, to the interface or to one member. */
enum poll_result net_path_is_damaged(struct injection *injection, struct error *error);

/* Puts back as much of the saved state as the kernel takes for now. */
void net_path_put_back(struct injection *injection);

/*
 * Done once the carriers, all the saved state, and the ports that were active are back, and each
 * member that its bond would use is one again.
 */
enum poll_result net_path_is_restored(struct injection *injection, struct error *error);
