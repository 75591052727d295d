/* The nftables scripts of blackhole, loss and corrupt. Each interface has a table of its own. */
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

/*
 * The script that makes the table, and fails if it exists. Its counter "matched" counts the packets
 * that are hit. The caller frees it.
 */
char *ruleset_script(enum ruleset_family family, int index, const char *interface,
                     const struct schedule_step *step);

/* A table's family and name, as scripts give them, until the next call. */
const char *ruleset_table(enum ruleset_family family, int index);
