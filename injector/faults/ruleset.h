/* The nftables scripts behind blackhole, loss and corrupt. The caller frees each. */
#pragma once

#include "common/schedule/schedule.h"

/*
 * netdev sees all that crosses an interface, a bridge's port too, but has its way out only from
 * Linux 5.16. inet sees the IP packets of this host.
 */
enum ruleset_family {
    RULESET_NETDEV,
    RULESET_INET,
};

/* Each interface has a table of its own. This is its family and name, as scripts give them. */
char *ruleset_table(enum ruleset_family family, int index);

/* Makes the table, and fails if it exists. Its counter "matched" counts the packets that are hit.
 */
char *ruleset_create(enum ruleset_family family, int index, const char *interface,
                     const struct schedule_step *step);
