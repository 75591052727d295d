#include "injector/undo/netstate.h"

#include <linux/nexthop.h>

#include "injector/host/links.h"

/* IFA_PROTO and IFAPROT_KERNEL_LL, which older headers lack. */
#define ADDRESS_ORIGIN 11
#define ORIGIN_LINK_LOCAL 3

/* Of the route that the kernel makes for an address. */
#define IPV6_PREFIX_METRIC 256

/* The other flags of a hop report its state, and the kernel refuses them in a request. */
#define HOP_SETTINGS RTNH_F_ONLINK

/* The message as a request, with only the attributes whose bits are in `keep`. */
static json_t *encode(const struct nlmsghdr *message, uint16_t flags, uint64_t keep)
{
    size_t header = netlink_header_size(message->nlmsg_type);
    AUTO_FREE struct nlmsghdr *copy =
        mnl_nlmsg_put_header(xcalloc(MNL_ALIGN(message->nlmsg_len), 1));
    struct nlattr *attribute;

    copy->nlmsg_type = message->nlmsg_type;
    copy->nlmsg_flags = NLM_F_CREATE | flags;
    memcpy(mnl_nlmsg_put_extra_header(copy, header), mnl_nlmsg_get_payload(message), header);
    mnl_attr_for_each(attribute, message, header) {
        if (mnl_attr_get_type(attribute) < 64 && keep >> mnl_attr_get_type(attribute) & 1)
            mnl_attr_put(copy, attribute->nla_type, mnl_attr_get_payload_len(attribute),
                         mnl_attr_get_payload(attribute));
    }

    AUTO_FREE char *hex = xcalloc(2 * copy->nlmsg_len + 1, 1);

    for (size_t i = 0; i < copy->nlmsg_len; i++)
        sprintf(hex + 2 * i, "%02x", ((uint8_t *)copy)[i]);
    return json_string(hex);
}

#define BIT(number) (UINT64_C(1) << (number))

static void save_address(json_t *saved, struct nlmsghdr *message)
{
    const struct ifaddrmsg *info = mnl_nlmsg_get_payload(message);
    const struct nlattr *origin = netlink_attribute(message, ADDRESS_ORIGIN);
    struct nlattr *attribute = netlink_attribute(message, IFA_FLAGS);

    if (info->ifa_family != AF_INET6 || !attribute)
        return;

    uint32_t *flags = mnl_attr_get_payload(attribute);

    if (*flags & (IFA_F_TEMPORARY | IFA_F_STABLE_PRIVACY | IFA_F_DADFAILED) ||
        (origin && mnl_attr_get_u8(origin) == ORIGIN_LINK_LOCAL))
        return;

    /*
     * Duplicate address detection would keep the address unusable for a second or two. So it is
     * added without, and then given its own flags. Addresses go in front, as the kernel lists the
     * newest first.
     */
    json_array_insert_new(saved, 0, encode(message, NLM_F_REPLACE, UINT64_MAX));
    *flags |= IFA_F_NODAD;
    json_array_insert_new(saved, 0, encode(message, NLM_F_EXCL, UINT64_MAX));
}

static void save_neighbour(json_t *saved, const struct nlmsghdr *message)
{
    const struct ndmsg *info = mnl_nlmsg_get_payload(message);

    if (info->ndm_state & NUD_PERMANENT || info->ndm_flags & NTF_PROXY)
        json_array_append_new(saved, encode(message, NLM_F_REPLACE,
                                            BIT(NDA_DST) | BIT(NDA_LLADDR) | BIT(NDA_PROTOCOL)));
}

static void save_nexthop(json_t *saved, struct nlmsghdr *message)
{
    struct nhmsg *info = mnl_nlmsg_get_payload(message);

    info->nh_scope = 0;
    info->nh_flags &= HOP_SETTINGS;
    json_array_append_new(saved, encode(message, NLM_F_REPLACE, BIT(NHA_GROUPS) - 1));
}

/*
 * "proto kernel" alone does not tell: people and network managers give it to routes of their own,
 * as in the table of a RoCE rail. To add a route that the kernel has made again does no harm.
 */
static bool returns_by_itself(const struct nlmsghdr *route)
{
    const struct rtmsg *info = mnl_nlmsg_get_payload(route);
    const struct nlattr *cache = netlink_attribute(route, RTA_CACHEINFO);
    const struct rta_cacheinfo *times = cache ? mnl_attr_get_payload(cache) : NULL;

    if (info->rtm_protocol != RTPROT_KERNEL)
        return info->rtm_protocol == RTPROT_RA;
    return info->rtm_type != RTN_UNICAST || info->rtm_table == RT_TABLE_LOCAL ||
           (times && times->rta_expires) ||
           (info->rtm_family == AF_INET6 && info->rtm_table == RT_TABLE_MAIN &&
            netlink_u32(route, RTA_PRIORITY) == IPV6_PREFIX_METRIC);
}

static void save_route(json_t *saved, struct nlmsghdr *message)
{
    struct rtmsg *info = mnl_nlmsg_get_payload(message);
    uint64_t keep = ~BIT(RTA_CACHEINFO);
    uint16_t flags = NLM_F_APPEND;

    if ((info->rtm_family != AF_INET && info->rtm_family != AF_INET6) ||
        returns_by_itself(message) || info->rtm_flags & RTM_F_CLONED)
        return;
    info->rtm_flags &= HOP_SETTINGS;
    for (struct rtnexthop *hop = NULL; (hop = netlink_next_hop(message, hop));)
        hop->rtnh_flags &= HOP_SETTINGS;
    if (netlink_u32(message, RTA_NH_ID)) {
        keep &= ~(BIT(RTA_OIF) | BIT(RTA_GATEWAY) | BIT(RTA_VIA) | BIT(RTA_MULTIPATH) |
                  BIT(RTA_ENCAP) | BIT(RTA_ENCAP_TYPE));
    }
    /* Each hop of such a route is a route to IPv6, and only some of them may have gone. */
    if (info->rtm_family == AF_INET6 && netlink_attribute(message, RTA_MULTIPATH))
        flags = NLM_F_REPLACE;
    json_array_append_new(saved, encode(message, flags, keep));
}

/* The interface, and those that may lose their link with it. A 0 ends them. NULL on failure. */
static int *find_affected(json_t *saved, int index, struct error *error)
{
    struct links links;

    if (!links_load(&links, error))
        return NULL;

    const struct link *base = links_by_index(&links, index);
    int *indexes = xcalloc(links.count + 1, sizeof(*indexes)), *end = indexes;

    for (size_t i = 0; base && i < links.count; i++) {
        const struct link *link = &links.items[i];
        struct netlink_request request;

        /* The kernel raises all the VLANs of an interface with it, also those that were down. */
        if (link->state != LINK_DOWN && links_depends_on(&links, link, base))
            *end++ = link->index;
        else if (link != base && !strcmp(link->kind, "vlan") && links_rests_on(&links, link, base))
            json_array_append_new(saved,
                                  encode(link_up_request(&request, link->index, false), 0, 0));
    }
    links_free(&links);
    return indexes;
}

static bool uses_any(const struct bytes *all, const struct nlmsghdr *message, const int *indexes)
{
    while (*indexes && !netlink_uses(all, message, *indexes))
        indexes++;
    return *indexes;
}

json_t *netstate_save(int index, struct error *error)
{
    json_auto_t *saved = json_array();
    AUTO_FREE int *affected = find_affected(saved, index, error);
    AUTO_BYTES all = {0};
    int why = netlink_dump(RTM_GETADDR, &all);

    if (!why)
        why = netlink_dump(RTM_GETNEIGH, &all);
    if (!why)
        why = netlink_dump(RTM_GETROUTE, &all);
    if (why)
        error_format(error, "cannot save routes and addresses: %s", strerror(why));
    if (why || !affected)
        return NULL;
    for (struct nlmsghdr *message = NULL; (message = netlink_next(&all, message));) {
        if (!uses_any(&all, message, affected))
            continue;
        if (message->nlmsg_type == RTM_NEWADDR)
            save_address(saved, message);
        else if (message->nlmsg_type == RTM_NEWNEIGH)
            save_neighbour(saved, message);
        else if (message->nlmsg_type == RTM_NEWNEXTHOP)
            save_nexthop(saved, message);
        else
            save_route(saved, message);
    }
    return json_incref(saved);
}

static const char *object_name(uint16_t type)
{
    if (type == RTM_NEWADDR)
        return "an IPv6 address";
    if (type == RTM_NEWNEIGH)
        return "a neighbour";
    return type == RTM_SETLINK ? "a VLAN that was down" : "a route";
}

static bool send_saved(const json_t *text, struct error *error)
{
    size_t size = json_string_length(text) / 2;
    AUTO_FREE struct nlmsghdr *message = xcalloc(size + sizeof(*message), 1);
    const char *hex = json_string_value(text);

    for (size_t i = 0; i < size; i++)
        ((uint8_t *)message)[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);

    int why = size && message->nlmsg_len == size ? netlink_talk(message, NULL) : EBADMSG;

    return !why || why == EEXIST ||
           error_set(error, "cannot put back %s: %s", object_name(message->nlmsg_type),
                     strerror(why));
}

bool netstate_put_back(json_t *saved, struct error *error)
{
    /* A route through a gateway may be listed before the route to that gateway. */
    for (size_t before = SIZE_MAX; json_array_size(saved) < before;) {
        before = json_array_size(saved);
        for (size_t i = 0; i < json_array_size(saved);) {
            if (send_saved(json_array_get(saved, i), error))
                json_array_remove(saved, i);
            else
                i++;
        }
    }
    return !json_array_size(saved);
}
