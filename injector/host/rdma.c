#include "injector/host/rdma.h"

#include <arpa/inet.h>

#include "common/base/files.h"
#include "common/records/fields.h"

/*
 * The kernel fills a GID table from the front, and reading all of rxe's 1,024 slots would make each
 * fault late. So this many empty slots in a row end the table.
 */
#define LONGEST_GAP 64

json_t *rdma_gids(const struct rdma_port *port)
{
    json_t *gids = json_array();

    for (int slot = 0, end = LONGEST_GAP; slot < end; slot++) {
        char text[INET6_ADDRSTRLEN];
        struct in6_addr gid;

        /* An empty slot reads as zeros, after the subnet prefix on InfiniBand. */
        if (inet_pton(AF_INET6, files_line("%s/gids/%d", port->path, slot).text, &gid) != 1 ||
            !(gid.s6_addr32[2] | gid.s6_addr32[3]))
            continue;

        json_t *entry = json_pack("{s:i,s:s}", "index", slot, "gid",
                                  inet_ntop(AF_INET6, &gid, text, sizeof(text)));

        field_set_text(entry, "type", files_line("%s/gid_attrs/types/%d", port->path, slot).text);
        field_set_text(entry, "interface",
                       files_line("%s/gid_attrs/ndevs/%d", port->path, slot).text);
        json_array_append_new(gids, entry);
        end = slot + 1 + LONGEST_GAP;
    }
    return gids;
}

static void add_interface(struct rdma_port *port, const char *name)
{
    if (*name && !strlist_contains(&port->interfaces, name))
        strlist_add(&port->interfaces, name);
}

/* For ports whose GIDs name no interface: IPoIB, and RoCE while its interface is down. */
static void add_siblings(struct rdma_port *port, const char *folder)
{
    AUTO_STRLIST names = {0};

    files_list(&names, "%s/device/net", folder);
    for (size_t i = 0; i < names.count; i++) {
        struct first_line from_zero =
            files_line("%s/device/net/%s/dev_port", folder, names.items[i]);

        if (strtol(from_zero.text, NULL, 10) + 1 == port->number)
            add_interface(port, names.items[i]);
    }
}

static struct rdma_port load_port(const char *root, const char *device, const char *number)
{
    AUTO_FREE char *folder = xasprintf("%s/%s", root, device);
    struct rdma_port port = {
        .name = xasprintf("%s:%s", device, number),
        .device = xstrdup(device),
        .number = (int)strtol(number, NULL, 10),
        .path = xasprintf("%s/ports/%s", folder, number),
    };
    struct first_line parent = files_line("%s/parent", folder); /* only rxe has it */
    json_auto_t *gids = rdma_gids(&port);

    port.software =
        *parent.text || !strncmp(files_line("%s/node_desc", folder).text, "Software iWARP", 14);
    add_interface(&port, parent.text);
    FOR_EACH_ITEM(gid, gids)
        add_interface(&port, field_text(gid, "interface"));
    if (!port.interfaces.count)
        add_siblings(&port, folder);
    return port;
}

void rdma_load(struct rdma_ports *ports, const char *root)
{
    AUTO_STRLIST devices = {0};

    *ports = (struct rdma_ports){0};
    files_list(&devices, "%s", root);
    for (size_t d = 0; d < devices.count; d++) {
        AUTO_STRLIST numbers = {0};

        files_list(&numbers, "%s/%s/ports", root, devices.items[d]);
        ports->items =
            xreallocarray(ports->items, ports->count + numbers.count, sizeof(*ports->items));
        for (size_t n = 0; n < numbers.count; n++)
            ports->items[ports->count++] = load_port(root, devices.items[d], numbers.items[n]);
    }
}

void rdma_free(struct rdma_ports *ports)
{
    for (size_t i = 0; i < ports->count; i++) {
        free(ports->items[i].name);
        free(ports->items[i].device);
        free(ports->items[i].path);
        strlist_free(&ports->items[i].interfaces);
    }
    free(ports->items);
}

const struct rdma_port *rdma_by_name(const struct rdma_ports *ports, const char *name)
{
    for (size_t i = 0; i < ports->count; i++) {
        if (!strcmp(ports->items[i].name, name))
            return &ports->items[i];
    }
    return NULL;
}

/* Every namespace sees the host's ports, so a veth may have the name of a port's interface. */
static bool serves(const struct rdma_port *port, const struct link *link)
{
    return strlist_contains(&port->interfaces, link->name) &&
           (port->software || strcmp(link->kind, "veth") != 0);
}

const struct link *rdma_interface(const struct rdma_port *port, const struct links *links)
{
    for (size_t i = 0; i < port->interfaces.count; i++) {
        const struct link *link = links_by_name(links, port->interfaces.items[i]);

        if (link && serves(port, link))
            return link;
    }
    return NULL;
}

/* How an interface can be related to a port's own, from the closest to the loosest. */
enum port_match {
    MATCH_SAME,
    MATCH_ABOVE,  /* a VLAN without addresses, or a bond whose members are separate ports */
    MATCH_MEMBER, /* a member of a bond that is one port */
    MATCH_NONE,
};

static enum port_match match_port(const struct rdma_port *port, const struct links *links,
                                  const struct link *link)
{
    const struct link *own = rdma_interface(port, links);
    const struct link *master = links_by_index(links, link->master);

    if (serves(port, link))
        return MATCH_SAME;
    if (own && links_depends_on(links, link, own))
        return MATCH_ABOVE;
    if (master && !strcmp(master->kind, "bond") && serves(port, master))
        return MATCH_MEMBER;
    return MATCH_NONE;
}

const struct rdma_port **rdma_behind(const struct rdma_ports *ports, const struct links *links,
                                     const struct link *link)
{
    const struct rdma_port **found = xcalloc(ports->count + 1, sizeof(void *));
    size_t count = 0;

    for (enum port_match match = MATCH_SAME; match < MATCH_NONE && !count; match++) {
        for (size_t i = 0; i < ports->count; i++) {
            if (match_port(&ports->items[i], links, link) == match)
                found[count++] = &ports->items[i];
        }
    }
    return found;
}

const char *rdma_state(const char *path)
{
    static const char *const names[] = {
        [0] = "unknown", [1] = "down", [2] = "init", [3] = "armed", [4] = "active"};
    unsigned long state = strtoul(files_line("%s/state", path).text, NULL, 10);

    return names[state < ARRAY_SIZE(names) ? state : 0];
}

bool rdma_is_active(const char *path)
{
    return !strcmp(rdma_state(path), "active");
}

/* Drivers name their counters freely, and keep errors beside plain traffic. */
static bool counts_errors(const char *name)
{
    static const char *const signs[] = {"err",  "retr",    "seq",    "duplicate", "discard", "drop",
                                        "icrc", "invalid", "downed", "out_of_",   "timeout"};

    for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
        if (strstr(name, signs[i]))
            return true;
    }
    return false;
}

static uint64_t read_counter(const struct rdma_port *port, const char *folder, const char *name)
{
    return strtoull(files_line("%s/%s/%s", port->path, folder, name).text, NULL, 10);
}

void rdma_add_error_counters(const struct rdma_port *port, json_t *counters)
{
    static const char *const folders[] = {"counters", "hw_counters"};

    for (size_t f = 0; f < ARRAY_SIZE(folders); f++) {
        AUTO_STRLIST names = {0};

        files_list(&names, "%s/%s", port->path, folders[f]);
        for (size_t i = 0; i < names.count; i++) {
            const char *name = names.items[i];
            uint64_t sum = field_integer(counters, name);

            if (counts_errors(name))
                json_object_set_new(counters, name,
                                    json_integer(sum + read_counter(port, folders[f], name)));
        }
    }
}

void rdma_add_traffic(const struct rdma_port *port, struct link_counters *traffic)
{
    if (port->software)
        return;
    /* Data is counted in words of 4 bytes. */
    traffic->rx_bytes += 4 * read_counter(port, "counters", "port_rcv_data");
    traffic->tx_bytes += 4 * read_counter(port, "counters", "port_xmit_data");
    traffic->rx_packets += read_counter(port, "counters", "port_rcv_packets");
    traffic->tx_packets += read_counter(port, "counters", "port_xmit_packets");
}
