/* Blackhole, loss and corrupt: a table of nftables rules, one for each interface. */
#pragma once

#include "common/schedule/schedule.h"

/*
 * netdev sees all that crosses an interface, a bridge's port too, but has its way out only from
 * Linux 5.16. inet sees the IP packets of this host.
 */
enum filter_family {
    FILTER_NETDEV,
    FILTER_INET,
};

/*
 * The script that makes the table, and fails if it exists. Its counter "matched" counts the packets
 * that are hit. The caller frees it.
 */
char *filter_script(enum filter_family family, int index, const char *interface,
                    const struct schedule_step *step);

/* Removes an interface's table, if one is there. */
bool filter_purge(int index, struct error *error);
