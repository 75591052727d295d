#include "injector/host/lockout.h"

#include <arpa/inet.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "injector/host/process.h"

/* `routes` has the next-hop objects. */
static bool routes_use(const struct links *links, const struct link *link,
                       const struct bytes *routes, const struct nlmsghdr *route)
{
    for (size_t i = 0; i < links->count; i++) {
        if (netlink_uses(routes, route, links->items[i].index) &&
            links_depends_on(links, &links->items[i], link))
            return true;
    }
    return false;
}

/* Only the main table counts: RoCE hosts often have a table with a default for each rail. */
static bool check_default_route(const struct links *links, const struct link *link,
                                const struct bytes *routes, struct error *error)
{
    for (struct nlmsghdr *route = NULL; (route = netlink_next(routes, route));) {
        const struct rtmsg *info = mnl_nlmsg_get_payload(route);

        if (route->nlmsg_type == RTM_NEWROUTE && !info->rtm_dst_len &&
            info->rtm_table == RT_TABLE_MAIN && info->rtm_type == RTN_UNICAST &&
            routes_use(links, link, routes, route))
            return error_set(error, "%s carries the default route; --force allows it", link->name);
    }
    return true;
}

/* Client address, client port, server address, server port. sudo drops it, so ask the parents. */
static void find_ssh_connection(struct strlist *words)
{
    struct proc_stat process = {.parent = getpid()};

    while (!words->count && process.parent > 0) {
        AUTO_FREE char *path = xasprintf("/proc/%d/environ", process.parent);
        AUTO_BYTES environment = {0};

        files_read(path, SIZE_MAX, &environment);
        for (size_t at = 0; at < environment.length && !words->count;) {
            struct text entry = text_of(environment.data + at);

            at += text_length(entry) + 1;
            if (text_skip(&entry, "SSH_CONNECTION="))
                strlist_split(words, entry.at, " ");
        }
        if (!process_read(process.parent, &process))
            break;
    }
}

static bool parse_address(char *text, struct sockaddr_storage *address)
{
    size_t size;

    text[strcspn(text, "%")] = '\0';
    if (!strncmp(text, "::ffff:", 7) && strchr(text, '.'))
        text += 7;
    address->ss_family = strchr(text, ':') ? AF_INET6 : AF_INET;
    return inet_pton(address->ss_family, text, link_address_bytes(address, &size)) == 1;
}

/*
 * Whether an interface that depends on `link`, or with NULL any, has the address. Several may have
 * it, as VLANs have their parent's link-local one.
 */
static bool is_owned(const struct links *links, const struct link *link,
                     const struct sockaddr_storage *address)
{
    size_t size;
    const void *bytes = link_address_bytes(address, &size);

    for (size_t i = 0; i < links->address_count; i++) {
        const struct link_address *own = &links->addresses[i];

        if (own->address.ss_family == address->ss_family &&
            !memcmp(link_address_bytes(&own->address, &size), bytes, size) &&
            (!link || links_depends_on(links, links_by_index(links, own->index), link)))
            return true;
    }
    return false;
}

static bool replies_use(const struct links *links, const struct link *link,
                        const struct bytes *routes, const struct sockaddr_storage *client,
                        const struct sockaddr_storage *server)
{
    struct netlink_request request;
    struct nlmsghdr *message = netlink_start(&request, RTM_GETROUTE);
    struct rtmsg *info = mnl_nlmsg_get_payload(message);
    AUTO_BYTES route = {0};
    size_t size;
    const void *to = link_address_bytes(client, &size), *from = link_address_bytes(server, &size);

    info->rtm_family = server->ss_family;
    info->rtm_flags = RTM_F_FIB_MATCH; /* all the hops, and not the one that this lookup picks */
    info->rtm_dst_len = info->rtm_src_len = 8 * size;
    mnl_attr_put(message, RTA_DST, size, to);
    mnl_attr_put(message, RTA_SRC, size, from);
    return !netlink_talk(message, &route) && route.length &&
           routes_use(links, link, routes, netlink_next(&route, NULL));
}

static bool check_ssh(const struct links *links, const struct link *link,
                      const struct bytes *routes, struct error *error)
{
    struct sockaddr_storage client = {0}, server = {0};
    AUTO_STRLIST words = {0};

    find_ssh_connection(&words);
    /* With no owner, the connection ends in another network namespace. */
    if (words.count == 4 && parse_address(words.items[0], &client) &&
        parse_address(words.items[2], &server) && is_owned(links, NULL, &server) &&
        (is_owned(links, link, &server) || replies_use(links, link, routes, &client, &server)))
        return error_set(error, "%s carries your SSH connection from %s; --force allows it",
                         link->name, words.items[0]);
    return true;
}

bool lockout_check(const struct links *links, const struct link *link, struct error *error)
{
    AUTO_BYTES routes = {0};
    int why = netlink_dump(RTM_GETROUTE, &routes);

    if (why)
        return error_set(error, "cannot read the routes: %s", strerror(why));
    return check_ssh(links, link, &routes, error) &&
           check_default_route(links, link, &routes, error);
}
