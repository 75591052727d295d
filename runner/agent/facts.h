/* What the agent finds out about its own host. */
#pragma once

#include <jansson.h>

/*
 * interfaces  [{name, exists, up, address}] for those that the order names; IPv4 is preferred
 * known       the names of all interfaces
 * cpus        the cores that this process may use
 * memlock     the hard limit on locked memory in bytes, if one applies
 */
json_t *facts_gather(const json_t *order);

/*
 * Up to `count` ports from `first` on that nothing listens on and no other agent has reserved. They
 * stay reserved until this process ends.
 */
json_t *facts_reserve_ports(int first, size_t count);
