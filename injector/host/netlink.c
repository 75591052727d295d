#include "injector/host/netlink.h"

#include <linux/nexthop.h>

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

struct nlmsghdr *netlink_start(struct netlink_request *request, uint16_t type)
{
    memset(request, 0, sizeof(*request));

    struct nlmsghdr *message = mnl_nlmsg_put_header(request->bytes);

    message->nlmsg_type = type;
    mnl_nlmsg_put_extra_header(message, netlink_header_size(type));
    return message;
}

static int collect(const struct nlmsghdr *message, void *list)
{
    if (list)
        bytes_add(list, message, MNL_ALIGN(message->nlmsg_len));
    return MNL_CB_OK;
}

int netlink_talk(struct nlmsghdr *message, struct bytes *replies)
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

static int dump(uint16_t type, bool proxies, struct bytes *replies)
{
    struct netlink_request request;
    struct nlmsghdr *message = netlink_start(&request, type);
    size_t length = replies->length;
    int why = EINTR; /* libmnl's word for "the table changed during the dump" */

    message->nlmsg_flags = NLM_F_DUMP;
    if (proxies)
        ((struct ndmsg *)mnl_nlmsg_get_payload(message))->ndm_flags = NTF_PROXY;
    for (int i = 0; i < DUMP_ATTEMPTS && why == EINTR; i++) {
        replies->length = length;
        why = netlink_talk(message, replies);
    }
    return why;
}

int netlink_dump(uint16_t type, struct bytes *replies)
{
    int why = type == RTM_GETROUTE ? dump(RTM_GETNEXTHOP, false, replies) : 0;

    /* Kernels before 5.3 have no next-hop objects. */
    if (!why || why == EOPNOTSUPP)
        why = dump(type, false, replies);
    if (!why && type == RTM_GETNEIGH)
        why = dump(type, true, replies);
    return why;
}

struct nlmsghdr *netlink_next(const struct bytes *list, const struct nlmsghdr *previous)
{
    size_t at = previous ? (const char *)previous - list->data + MNL_ALIGN(previous->nlmsg_len) : 0;

    return at < list->length ? (struct nlmsghdr *)(list->data + at) : NULL;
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

struct rtnexthop *netlink_next_hop(const struct nlmsghdr *route, struct rtnexthop *previous)
{
    const struct nlattr *hops = netlink_attribute(route, RTA_MULTIPATH);

    if (!hops)
        return NULL;

    struct rtnexthop *hop = previous ? RTNH_NEXT(previous) : mnl_attr_get_payload(hops);
    int left = (const char *)hops + hops->nla_len - (const char *)hop;

    return left >= (int)sizeof(*hop) && RTNH_OK(hop, left) ? hop : NULL;
}

/* `id` is a next-hop object or group of the list, or 0. */
static bool nexthop_uses(const struct bytes *list, uint32_t id, int index)
{
    for (struct nlmsghdr *message = NULL; id && (message = netlink_next(list, message));) {
        if (message->nlmsg_type != RTM_NEWNEXTHOP || netlink_u32(message, NHA_ID) != id)
            continue;

        const struct nlattr *group = netlink_attribute(message, NHA_GROUP);

        if (!group)
            return netlink_u32(message, NHA_OIF) == (uint32_t)index;

        const struct nexthop_grp *members = mnl_attr_get_payload(group);

        for (size_t i = 0; i < mnl_attr_get_payload_len(group) / sizeof(*members); i++) {
            if (nexthop_uses(list, members[i].id, index))
                return true;
        }
    }
    return false;
}

bool netlink_uses(const struct bytes *list, const struct nlmsghdr *message, int index)
{
    const void *info = mnl_nlmsg_get_payload(message);

    if (message->nlmsg_type == RTM_NEWADDR)
        return ((const struct ifaddrmsg *)info)->ifa_index == (uint32_t)index;
    if (message->nlmsg_type == RTM_NEWNEIGH)
        return ((const struct ndmsg *)info)->ndm_ifindex == index;
    if (message->nlmsg_type == RTM_NEWNEXTHOP)
        return nexthop_uses(list, netlink_u32(message, NHA_ID), index);
    for (struct rtnexthop *hop = NULL; (hop = netlink_next_hop(message, hop));) {
        if (hop->rtnh_ifindex == index)
            return true;
    }
    return netlink_u32(message, RTA_OIF) == (uint32_t)index ||
           nexthop_uses(list, netlink_u32(message, RTA_NH_ID), index);
}

bool netlink_may_configure(void)
{
    struct netlink_request request;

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
