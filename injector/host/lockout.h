/* Whether a fault on an interface would lock out the person running it, or cut off the host. */
#pragma once

#include "injector/host/links.h"

/*
 * Fails if the default route or the caller's SSH connection goes through the interface, or through
 * a VLAN, bond or bridge that depends on it.
 */
bool lockout_check(const struct links *links, const struct link *link, struct error *error);
