/* The network interfaces of this namespace, and how they are stacked on each other. */
#pragma once

#include <sys/socket.h>

#include "common/base/link_state.h"
#include "injector/host/netlink.h"

/* As the kernel's struct rtnl_link_stats64 begins. */
struct link_counters {
    uint64_t rx_packets, tx_packets, rx_bytes, tx_bytes;
};

struct link {
    int index;
    char name[IF_NAMESIZE];
    char kind[16]; /* "bond", "vlan", "veth", ...; empty for hardware */
    char mac[96];
    enum link_state state;
    bool benched; /* its bond takes its link to be down, as during the bond's "updelay" */
    int lower;    /* the interface that a VLAN or the like rests on, or 0 */
    int master;   /* its bond or bridge, or 0 */
    struct link_counters traffic;
};

struct link_address {
    int index;
    unsigned prefix;
    bool temporary; /* IPv6 makes up another after a flap */
    struct sockaddr_storage address;
};

struct links {
    struct link *items;
    size_t count;
    struct link_address *addresses;
    size_t address_count;
};

bool links_load(struct links *links, struct error *error);
void links_free(struct links *links);

/* NULL if there is none. */
const struct link *links_by_index(const struct links *links, int index);
const struct link *links_by_name(const struct links *links, const char *name);

/* Whether `upper` is `base`, or a VLAN or the like on it, at any depth. */
bool links_rests_on(const struct links *links, const struct link *upper, const struct link *base);

/* The same, but also through bonds and bridges. */
bool links_depends_on(const struct links *links, const struct link *upper, const struct link *base);

/* A bond's members, in a NULL-terminated array that the caller frees. Any other has none. */
const struct link **links_members(const struct links *links, const struct link *bond);

/* These ask the kernel, and return 0 or an errno: ENODEV if the interface is gone. */
int link_read(int index, struct link *link);
int link_set_up(int index, bool up);

/* The request that link_set_up sends. */
struct nlmsghdr *link_up_request(struct netlink_request *request, int index, bool up);

/* The address within a sockaddr of either family. */
void *link_address_bytes(const struct sockaddr_storage *address, size_t *size);
