#include "injector/host/netlink.h"

#include <errno.h>
#include <linux/nexthop.h>
#include <stdlib.h>
#include <string.h>

#include "injector/base/loop.h"

#define DUMP_ATTEMPTS 20

size_t netlink_header_size(uint16_t type)
{
    /* Types come in fours: new, delete, get, set. */
    switch (type & ~3) {
    case RTM_NEWLINK:
        return sizeof(struct ifinfomsg);
    case RTM_NEWADDR:
        return sizeof(struct ifaddrmsg);
    case RTM_NEWNEIGH:
        return sizeof(struct ndmsg);
    case RTM_NEWNEXTHOP:
        return sizeof(struct nhmsg);
    default:
        return sizeof(struct rtmsg);
    }
}

struct nlmsghdr *netlink_start(struct request *request, uint16_t type)
{
    memset(request, 0, sizeof(*request));

    struct nlmsghdr *message = mnl_nlmsg_put_header(request->bytes);

    message->nlmsg_type = type;
    mnl_nlmsg_put_extra_header(message, netlink_header_size(type));
    return message;
}

static int collect(const struct nlmsghdr *message, void *data)
{
    struct messages *list = data;

    if (list) {
        size_t size = MNL_ALIGN(message->nlmsg_len);

        list->bytes = xreallocarray(list->bytes, list->size + size, 1);
        memcpy(list->bytes + list->size, message, message->nlmsg_len);
        list->size += size;
    }
    return MNL_CB_OK;
}

int netlink_talk(struct nlmsghdr *message, struct messages *replies)
{
    static _Alignas(struct nlmsghdr) char buffer[1 << 16];
    struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);

    if (!socket)
        return errno;
    message->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;

    int state = mnl_socket_sendto(socket, message, message->nlmsg_len) < 0 ? -1 : MNL_CB_OK;

    while (state == MNL_CB_OK) {
        ssize_t size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

        state = size < 0 ? -1 : mnl_cb_run(buffer, size, 0, 0, collect, replies);
    }

    int why = state < 0 ? errno : 0;

    mnl_socket_close(socket);
    return why;
}

static int dump(struct nlmsghdr *message, struct messages *replies)
{
    size_t size = replies->size;
    int why = EINTR; /* libmnl's word for "the table changed during the dump" */

    message->nlmsg_flags = NLM_F_DUMP;
    for (int i = 0; i < DUMP_ATTEMPTS && why == EINTR; i++) {
        replies->size = size;
        why = netlink_talk(message, replies);
    }
    return why;
}

int netlink_dump(uint16_t type, struct messages *replies)
{
    struct request request;

    return dump(netlink_start(&request, type), replies);
}

int netlink_dump_neighbours(struct messages *replies)
{
    struct request request;
    struct nlmsghdr *proxies = netlink_start(&request, RTM_GETNEIGH);
    struct ndmsg *info = mnl_nlmsg_get_payload(proxies);
    int why = netlink_dump(RTM_GETNEIGH, replies);

    info->ndm_flags = NTF_PROXY;
    return why ? why : dump(proxies, replies);
}

int netlink_dump_routes(struct messages *replies)
{
    int why = netlink_dump(RTM_GETNEXTHOP, replies);

    /* Kernels before 5.3 have no next-hop objects. */
    return why && why != EOPNOTSUPP ? why : netlink_dump(RTM_GETROUTE, replies);
}

struct nlmsghdr *netlink_next(const struct messages *list, const struct nlmsghdr *previous)
{
    size_t at =
        previous ? (const char *)previous - list->bytes + MNL_ALIGN(previous->nlmsg_len) : 0;

    return at < list->size ? (struct nlmsghdr *)(list->bytes + at) : NULL;
}

struct nlattr *netlink_attribute(const struct nlmsghdr *message, uint16_t type)
{
    struct nlattr *attribute;

    mnl_attr_for_each(attribute, message, netlink_header_size(message->nlmsg_type)) {
        if (mnl_attr_get_type(attribute) == type)
            return attribute;
    }
    return NULL;
}

uint32_t netlink_u32(const struct nlmsghdr *message, uint16_t type)
{
    const struct nlattr *attribute = netlink_attribute(message, type);

    return attribute ? mnl_attr_get_u32(attribute) : 0;
}

void netlink_each_hop(const struct nlmsghdr *route, void (*visit)(struct rtnexthop *, void *),
                      void *data)
{
    const struct nlattr *hops = netlink_attribute(route, RTA_MULTIPATH);

    if (!hops)
        return;

    struct rtnexthop *hop = mnl_attr_get_payload(hops);

    for (int left = mnl_attr_get_payload_len(hops); left >= (int)sizeof(*hop) && RTNH_OK(hop, left);
         hop = RTNH_NEXT(hop)) {
        visit(hop, data);
        left -= RTNH_ALIGN(hop->rtnh_len);
    }
}

static void cross_off(struct rtnexthop *hop, void *data)
{
    int *index = data;

    if (hop->rtnh_ifindex == *index)
        *index = 0;
}

bool netlink_route_uses(const struct nlmsghdr *route, int index)
{
    int sought = index;

    netlink_each_hop(route, cross_off, &sought);
    return !sought || netlink_u32(route, RTA_OIF) == (uint32_t)index;
}

bool netlink_nexthop_uses(const struct messages *list, uint32_t id, int index)
{
    for (struct nlmsghdr *message = NULL; id && (message = netlink_next(list, message));) {
        if (message->nlmsg_type != RTM_NEWNEXTHOP || netlink_u32(message, NHA_ID) != id)
            continue;

        const struct nlattr *group = netlink_attribute(message, NHA_GROUP);

        if (!group)
            return netlink_u32(message, NHA_OIF) == (uint32_t)index;

        const struct nexthop_grp *members = mnl_attr_get_payload(group);

        for (size_t i = 0; i < mnl_attr_get_payload_len(group) / sizeof(*members); i++) {
            if (netlink_nexthop_uses(list, members[i].id, index))
                return true;
        }
    }
    return false;
}

bool netlink_may_configure(void)
{
    struct request request;

    /* The request names no link, and the kernel checks rights before it notices that. */
    return netlink_talk(netlink_start(&request, RTM_SETLINK), NULL) != EPERM;
}

static void discard(struct ev_loop *loop, ev_io *watcher, int events)
{
    while (recv(watcher->fd, NULL, 0, MSG_DONTWAIT | MSG_TRUNC) > 0)
        continue;
}

void netlink_watch_links(void)
{
    static ev_io watcher;
    struct sockaddr_nl groups = {.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);

    if (fd < 0 || bind(fd, (struct sockaddr *)&groups, sizeof(groups)))
        die(EXIT_USAGE, "cannot watch links through netlink: %s", strerror(errno));
    ev_io_init(&watcher, discard, fd, EV_READ);
    ev_io_start(event_loop, &watcher);
}
