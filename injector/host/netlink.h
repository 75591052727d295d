/* Requests to the kernel's routing netlink. Each has a socket of its own, so forking is safe. */
#pragma once

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#include "common/base/base.h"

struct request {
    _Alignas(struct nlmsghdr) char bytes[256];
};

/* Replies, one after another. A zeroed list is empty; free its bytes. */
struct messages {
    char *bytes;
    size_t size;
};

/* Starts a message, with a zeroed header of the type's own after netlink's. */
struct nlmsghdr *netlink_start(struct request *request, uint16_t type);

/* Sends a request, and adds its replies to the list, if there is one. Returns 0 or an errno. */
int netlink_talk(struct nlmsghdr *message, struct messages *replies);

/* Adds every object of one kind, such as RTM_GETROUTE, to the list. Returns 0 or an errno. */
int netlink_dump(uint16_t type, struct messages *replies);
int netlink_dump_neighbours(struct messages *replies); /* proxy entries too */
int netlink_dump_routes(struct messages *replies); /* the next-hop objects, and then the routes */

/* The message after this one, the first for NULL, or NULL at the end. */
struct nlmsghdr *netlink_next(const struct messages *list, const struct nlmsghdr *previous);

/* The size of the header that comes between netlink's and the attributes. */
size_t netlink_header_size(uint16_t type);

/* A message's attribute, or NULL; its 32-bit value, or 0. */
struct nlattr *netlink_attribute(const struct nlmsghdr *message, uint16_t type);
uint32_t netlink_u32(const struct nlmsghdr *message, uint16_t type);

/* Whether one of a route's next hops is on this interface. */
bool netlink_route_uses(const struct nlmsghdr *route, int index);

/* The same for the next-hop object or group `id` of the list. */
bool netlink_nexthop_uses(const struct messages *list, uint32_t id, int index);

/* Calls back for each next hop of a route that has several. */
void netlink_each_hop(const struct nlmsghdr *route, void (*visit)(struct rtnexthop *, void *),
                      void *data);

/* Whether this process has CAP_NET_ADMIN over its network namespace. Changes nothing. */
bool netlink_may_configure(void);

/* Makes the loop wake when a link changes. */
void netlink_watch_links(void);
