/* The interfaces that the host, or the person running the injector, cannot do without. */
#pragma once

#include "injector/host/links.h"

/*
 * Fails if the default route or the caller's SSH connection goes through the interface, or through
 * a VLAN, bond or bridge that depends on it.
 */
bool lifeline_check(const struct links *links, const struct link *link, struct error *error);
