/*
 * Requests to the kernel's routing netlink. Each has a socket of its own, so forking is safe. A
 * list holds replies, one after another.
 */
#pragma once

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#include "common/base/bytes.h"

struct netlink_request {
    _Alignas(struct nlmsghdr) char bytes[256];
};

/* Starts a message, with a zeroed header of the type's own after netlink's. */
struct nlmsghdr *netlink_start(struct netlink_request *request, uint16_t type);

/* Sends a request, and adds its replies to the list, if there is one. Returns 0 or an errno. */
int netlink_talk(struct nlmsghdr *message, struct bytes *replies);

/*
 * Adds every object of one kind to the list, and returns 0 or an errno. RTM_GETROUTE puts the
 * next-hop objects before the routes, and RTM_GETNEIGH includes the proxy entries.
 */
int netlink_dump(uint16_t type, struct bytes *replies);

/* The message after this one, the first for NULL, or NULL at the end. */
struct nlmsghdr *netlink_next(const struct bytes *list, const struct nlmsghdr *previous);

/* The size of the header that comes between netlink's and the attributes. */
size_t netlink_header_size(uint16_t type);

/* A message's attribute, or NULL; its 32-bit value, or 0. */
struct nlattr *netlink_attribute(const struct nlmsghdr *message, uint16_t type);
uint32_t netlink_u32(const struct nlmsghdr *message, uint16_t type);

/* The same as netlink_next, for the next hops of a route that has several. */
struct rtnexthop *netlink_next_hop(const struct nlmsghdr *route, struct rtnexthop *previous);

/*
 * Whether an address, neighbour, next-hop object or route is on this interface, by any of its hops.
 * The list has the next-hop objects that it may refer to.
 */
bool netlink_uses(const struct bytes *list, const struct nlmsghdr *message, int index);

/* Whether this process has CAP_NET_ADMIN over its network namespace. Changes nothing. */
bool netlink_may_configure(void);

/* Makes the loop wake when a link changes. */
void netlink_watch_links(void);
