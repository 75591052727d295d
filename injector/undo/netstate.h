/*
 * What a flap changes for good: IPv6 addresses, permanent and proxy neighbours, next-hop objects
 * and routes, of the interface and of the VLANs, bonds and bridges on it; and which VLANs are down.
 */
#pragma once

#include <jansson.h>

#include "common/base/base.h"

/* An array of netlink requests in hexadecimal, fit for the journal. NULL on failure. */
json_t *netstate_save(int index, struct error *error);

/*
 * Sends the requests, and takes those that succeed out of the array. Some need the carrier, so call
 * it again until it returns true. The error is about one that is left.
 */
bool netstate_put_back(json_t *saved, struct error *error);
