/* Whether a network interface can carry traffic, from the flags that netlink or getifaddrs give. */
#pragma once

#include <net/if.h>

enum link_state {
    LINK_DOWN,
    LINK_NO_CARRIER,
    LINK_STARTING, /* it has a carrier that the kernel does not use yet, and UCX would refuse it */
    LINK_READY,
};

/* The kernel may take one second to start using a new carrier. */
#define LINK_STARTING_SECONDS 2.0

static inline enum link_state link_state_of(unsigned flags)
{
    const unsigned lower_up = 0x10000; /* IFF_LOWER_UP, whose header clashes with net/if.h */

    if (!(flags & IFF_UP))
        return LINK_DOWN;
    if (!(flags & lower_up))
        return LINK_NO_CARRIER;
    return flags & IFF_RUNNING ? LINK_READY : LINK_STARTING;
}
