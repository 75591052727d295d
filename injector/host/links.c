#include "injector/host/links.h"

#include <linux/if_bonding.h>
#include <netinet/in.h>

static bool is_benched(const struct nlattr *membership)
{
    struct nlattr *attribute;

    mnl_attr_for_each_nested(attribute, membership) {
        if (mnl_attr_get_type(attribute) == IFLA_BOND_SLAVE_MII_STATUS)
            return mnl_attr_get_u8(attribute) != BOND_LINK_UP;
    }
    return false;
}

static void parse_info(const struct nlattr *info, struct link *link)
{
    struct nlattr *attribute;
    bool in_bond = false;

    mnl_attr_for_each_nested(attribute, info) {
        uint16_t type = mnl_attr_get_type(attribute);

        if (type == IFLA_INFO_KIND)
            snprintf(link->kind, sizeof(link->kind), "%s", mnl_attr_get_str(attribute));
        else if (type == IFLA_INFO_SLAVE_KIND)
            in_bond = !strcmp(mnl_attr_get_str(attribute), "bond");
        else if (type == IFLA_INFO_SLAVE_DATA && in_bond)
            link->benched = is_benched(attribute);
    }
}

static void parse_mac(const struct nlattr *attribute, struct link *link)
{
    const uint8_t *bytes = mnl_attr_get_payload(attribute);
    char *end = link->mac;

    for (size_t i = 0; i < mnl_attr_get_payload_len(attribute) && i < sizeof(link->mac) / 3; i++)
        end += sprintf(end, i ? ":%02x" : "%02x", bytes[i]);
}

static struct link parse_link(const struct nlmsghdr *message)
{
    const struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
    const struct nlattr *attribute;
    struct link link = {
        .index = info->ifi_index,
        .state = link_state_of(info->ifi_flags),
        .master = (int)netlink_u32(message, IFLA_MASTER),
    };

    if ((attribute = netlink_attribute(message, IFLA_IFNAME)))
        snprintf(link.name, sizeof(link.name), "%s", mnl_attr_get_str(attribute));
    if ((attribute = netlink_attribute(message, IFLA_LINKINFO)))
        parse_info(attribute, &link);
    if ((attribute = netlink_attribute(message, IFLA_ADDRESS)))
        parse_mac(attribute, &link);
    if ((attribute = netlink_attribute(message, IFLA_STATS64)))
        memcpy(&link.traffic, mnl_attr_get_payload(attribute), sizeof(link.traffic));
    /* IFLA_LINK may also be a veth's other end, or an index in another namespace. */
    if (strcmp(link.kind, "veth") != 0 && !netlink_attribute(message, IFLA_LINK_NETNSID))
        link.lower = (int)netlink_u32(message, IFLA_LINK);
    if (link.lower == link.index)
        link.lower = 0;
    return link;
}

void *link_address_bytes(const struct sockaddr_storage *address, size_t *size)
{
    if (address->ss_family == AF_INET) {
        *size = sizeof(struct in_addr);
        return &((struct sockaddr_in *)address)->sin_addr;
    }
    *size = sizeof(struct in6_addr);
    return &((struct sockaddr_in6 *)address)->sin6_addr;
}

static void add_address(struct links *links, const struct nlmsghdr *message)
{
    const struct ifaddrmsg *info = mnl_nlmsg_get_payload(message);
    const struct nlattr *local = netlink_attribute(message, IFA_LOCAL);
    struct link_address found = {.index = (int)info->ifa_index,
                                 .prefix = info->ifa_prefixlen,
                                 .address.ss_family = info->ifa_family};
    size_t size;
    void *bytes = link_address_bytes(&found.address, &size);

    if (!local)
        local = netlink_attribute(message, IFA_ADDRESS);
    if (!local || (info->ifa_family != AF_INET && info->ifa_family != AF_INET6))
        return;
    found.temporary = info->ifa_family == AF_INET6 && info->ifa_flags & IFA_F_TEMPORARY;
    memcpy(bytes, mnl_attr_get_payload(local), size);
    links->addresses = xreallocarray(links->addresses, links->address_count + 1, sizeof(found));
    links->addresses[links->address_count++] = found;
}

bool links_load(struct links *links, struct error *error)
{
    AUTO_BYTES list = {0};
    int why = netlink_dump(RTM_GETLINK, &list);

    *links = (struct links){0};
    if (!why)
        why = netlink_dump(RTM_GETADDR, &list);
    for (struct nlmsghdr *message = NULL; !why && (message = netlink_next(&list, message));) {
        if (message->nlmsg_type == RTM_NEWADDR) {
            add_address(links, message);
        } else {
            links->items = xreallocarray(links->items, links->count + 1, sizeof(*links->items));
            links->items[links->count++] = parse_link(message);
        }
    }
    return !why || error_set(error, "cannot list the interfaces: %s", strerror(why));
}

void links_free(struct links *links)
{
    free(links->items);
    free(links->addresses);
}

const struct link *links_by_index(const struct links *links, int index)
{
    for (size_t i = 0; index && i < links->count; i++) {
        if (links->items[i].index == index)
            return &links->items[i];
    }
    return NULL;
}

const struct link *links_by_name(const struct links *links, const char *name)
{
    for (size_t i = 0; i < links->count; i++) {
        if (!strcmp(links->items[i].name, name))
            return &links->items[i];
    }
    return NULL;
}

/* The kernel nests devices 8 deep at most, but pairs other than veth name each other too. */
#define DEEPEST 8

bool links_rests_on(const struct links *links, const struct link *upper, const struct link *base)
{
    for (int depth = 0; upper && depth <= DEEPEST; depth++) {
        if (upper->index == base->index)
            return true;
        upper = links_by_index(links, upper->lower);
    }
    return false;
}

static bool depends(const struct links *links, const struct link *upper, const struct link *base,
                    int depth)
{
    if (links_rests_on(links, upper, base))
        return true;
    for (size_t i = 0; depth < DEEPEST && i < links->count; i++) {
        if (!links_rests_on(links, &links->items[i], base))
            continue;

        const struct link *master = links_by_index(links, links->items[i].master);

        if (master && depends(links, upper, master, depth + 1))
            return true;
    }
    return false;
}

bool links_depends_on(const struct links *links, const struct link *upper, const struct link *base)
{
    return depends(links, upper, base, 0);
}

const struct link **links_members(const struct links *links, const struct link *bond)
{
    const struct link **members = xcalloc(links->count + 1, sizeof(void *)), **end = members;

    for (size_t i = 0; i < links->count && !strcmp(bond->kind, "bond"); i++) {
        if (links->items[i].master == bond->index)
            *end++ = &links->items[i];
    }
    return members;
}

int link_read(int index, struct link *link)
{
    struct netlink_request request;
    struct nlmsghdr *message = netlink_start(&request, RTM_GETLINK);
    struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
    AUTO_BYTES replies = {0};

    info->ifi_index = index;

    int why = netlink_talk(message, &replies);

    if (why || !replies.length)
        return why ? why : ENODEV;
    *link = parse_link(netlink_next(&replies, NULL));
    return 0;
}

struct nlmsghdr *link_up_request(struct netlink_request *request, int index, bool up)
{
    struct nlmsghdr *message = netlink_start(request, RTM_SETLINK);
    struct ifinfomsg *info = mnl_nlmsg_get_payload(message);

    info->ifi_index = index;
    info->ifi_change = IFF_UP;
    info->ifi_flags = up ? IFF_UP : 0;
    return message;
}

int link_set_up(int index, bool up)
{
    return netlink_talk(link_up_request(&(struct netlink_request){0}, index, up), NULL);
}
