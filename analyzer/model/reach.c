#include "analyzer/model/reach.h"

#include <arpa/inet.h>

#define INTERFACES_MAX 32

/* In bytes a second that it sends. An idle link can receive far more, as when a switch floods. */
#define BUSY_RATE 2048

static const json_t *interfaces_of(const struct manifest *manifest, const char *name)
{
    FOR_EACH_ITEM(host, json_object_get(manifest->json, "hosts")) {
        const json_t *interfaces = json_object_get(host, "interfaces");

        if (name && field_is(host, "name", name) && json_array_size(interfaces) <= INTERFACES_MAX)
            return interfaces;
    }
    return NULL;
}

/* The bits of those that go by this name, as interfaces or as RDMA ports. */
static uint32_t interfaces_named(const json_t *interfaces, const char *name)
{
    uint32_t bits = 0;

    for (size_t i = 0; i < json_array_size(interfaces) && *name; i++) {
        const json_t *interface = json_array_get(interfaces, i);

        if (field_is(interface, "name", name) || field_is(interface, "rdma_port", name))
            bits |= 1U << i;
    }
    return bits;
}

static struct reach reach_of_process(const struct manifest *manifest, const char *name)
{
    AUTO_FREE char *log = xasprintf("%s.log", name);
    struct reach reach = {0};

    for (size_t i = 0; i < manifest->first_lives && !reach.known; i++) {
        const struct life *life = &manifest->lives[i];

        if (life->role < TRAFFIC_ROLES && !strcmp(life->log, log)) {
            reach = (struct reach){.known = true, .host = life->host, .log = life->log};
            reach.roles[life->role] = true;
        }
    }
    return reach;
}

struct reach reach_of(const struct manifest *manifest, const struct fault_record *fault)
{
    if (fault_kinds[fault->kind].reach == REACH_PROCESS)
        return reach_of_process(manifest, fault->process);

    static const char *const lists[] = {"carries", "members", "rdma_ports", NULL};
    const char *host = field_text(fault->shown, "host");
    const json_t *interfaces = interfaces_of(manifest, host);
    struct reach reach = {.interfaces =
                              interfaces_named(interfaces, field_text(fault->shown, "target")) |
                              interfaces_named(interfaces, field_text(fault->shown, "rdma_port"))};

    for (const char *const *key = lists; *key; key++) {
        FOR_EACH_ITEM(name, json_object_get(fault->shown, *key))
            reach.interfaces |= interfaces_named(interfaces, text_of_json(name));
    }
    for (size_t i = 0; i < manifest->first_lives && reach.interfaces; i++) {
        const struct life *life = &manifest->lives[i];

        if (life->role < TRAFFIC_ROLES && !strcmp(life->host, host)) {
            reach.roles[life->role] = true;
            reach.host = life->host;
        }
    }
    /* A busy link that is the end of no connection may be a router's, and lie on any path. */
    reach.known = interfaces && fault->kind < FAULT_SCHEDULED_KINDS &&
                  (reach.host || !(fault->sent_rate > BUSY_RATE));
    return reach;
}

static bool covers_end(const struct reach *reach, const struct path_end *end)
{
    if (end->host && strcmp(end->host, reach->host) != 0)
        return false;
    if (reach->log)
        return !end->log || !strcmp(end->log, reach->log);
    return reach->interfaces & ~end->unused;
}

bool reach_covers(const struct reach *reach, const struct path *path)
{
    for (int role = 0; role < TRAFFIC_ROLES; role++) {
        if (reach->roles[role] && covers_end(reach, &path->ends[role]))
            return true;
    }
    return !reach->known;
}

struct path path_of_process(const struct life *life)
{
    struct path path = {0};

    if (life)
        path.ends[life->role] = (struct path_end){.host = life->host, .log = life->log};
    return path;
}

struct socket_address {
    uint8_t bytes[sizeof(struct in6_addr)];
    int length; /* 0 if it is no address */
    const char *port;
};

/* "192.0.2.1", "192.0.2.1:20000", "2001:db8::1" or "[2001:db8::1]:20000". */
static struct socket_address parse_address(const char *text, bool has_port)
{
    const char *colon = has_port ? strrchr(text, ':') : NULL;
    AUTO_FREE char *host = xstrndup(text, colon ? (size_t)(colon - text) : strlen(text));
    struct socket_address address = {.port = colon ? colon + 1 : ""};

    host[strcspn(host, "%]")] = '\0';
    if (inet_pton(AF_INET, host, address.bytes) > 0)
        address.length = sizeof(struct in_addr);
    else if (inet_pton(AF_INET6, host + strspn(host, "["), address.bytes) > 0)
        address.length = sizeof(struct in6_addr);
    return address;
}

static struct socket_address address_at(const json_t *interfaces, size_t index)
{
    return parse_address(field_text(json_array_get(interfaces, index), "address"), false);
}

/* The bits of those whose addresses begin with that many bytes of this one. */
static uint32_t interfaces_near(const json_t *interfaces, struct socket_address address, int length)
{
    uint32_t bits = 0;

    for (size_t i = 0; i < json_array_size(interfaces) && address.length; i++) {
        struct socket_address own = address_at(interfaces, i);

        if (own.length == address.length && !memcmp(own.bytes, address.bytes, length))
            bits |= 1U << i;
    }
    return bits;
}

static uint32_t interfaces_with(const json_t *interfaces, struct socket_address address)
{
    return interfaces_near(interfaces, address, address.length);
}

/* Those that may share a subnet with it. Hosts are told apart in the last byte, at least. */
static uint32_t interfaces_nearest(const json_t *interfaces, struct socket_address address)
{
    uint32_t bits = 0;

    for (int length = address.length - 1; length >= 0 && !bits; length--)
        bits = interfaces_near(interfaces, address, length);
    return bits;
}

/* io_run ends a server's command with its port. */
static bool listens_on(const json_t *entry, const char *port)
{
    const json_t *argv = json_object_get(entry, "argv");

    return !strcmp(text_of_json(json_array_get(argv, json_array_size(argv) - 1)), port);
}

static const char *host_with(const struct manifest *manifest, struct socket_address address)
{
    FOR_EACH_ITEM(host, json_object_get(manifest->json, "hosts")) {
        if (interfaces_with(json_object_get(host, "interfaces"), address))
            return field_text(host, "name");
    }
    return NULL;
}

struct path path_to_server(const struct manifest *manifest, struct path client, const char *peer)
{
    const json_t *entries = json_object_get(manifest->json, "processes");
    struct socket_address address = parse_address(peer, true);
    const char *host = host_with(manifest, address);

    for (size_t i = 0; host && i < manifest->first_lives; i++) {
        const struct life *life = &manifest->lives[i];

        if (life->role == ROLE_SERVER && !strcmp(life->host, host) &&
            listens_on(json_array_get(entries, i), address.port)) {
            client.ends[ROLE_SERVER] = (struct path_end){.host = life->host, .log = life->log};
            break;
        }
    }
    return client;
}

bool lanes_leave_tcp(const struct event *connected)
{
    FOR_EACH_ITEM(lane, connected->conn.transports) {
        if (!field_is(lane, "transport", "tcp"))
            return true;
    }
    return false;
}

struct path path_of_lanes(const struct manifest *manifest, struct path to_server,
                          const struct event *connected)
{
    struct path_end *client = &to_server.ends[ROLE_CLIENT], *server = &to_server.ends[ROLE_SERVER];
    const json_t *near = interfaces_of(manifest, client->host);
    const json_t *far = interfaces_of(manifest, server->host);
    uint32_t near_used = 0, far_used = 0;

    FOR_EACH_ITEM(lane, connected->conn.transports)
        near_used |= interfaces_named(near, field_text(lane, "device"));
    if (!near_used)
        return to_server;

    /* The connection manager has a lane of its own, between the two addresses. */
    near_used |= interfaces_with(near, parse_address(connected->conn.local.at, true));
    client->unused = ~near_used;

    /* A client knows only its own devices. TCP goes by subnets, but RDMA may pair any two ports. */
    if (lanes_leave_tcp(connected))
        return to_server;
    for (size_t i = 0; i < json_array_size(near); i++) {
        if (near_used & 1U << i)
            far_used |= interfaces_nearest(far, address_at(near, i));
    }
    far_used |= interfaces_with(far, parse_address(connected->conn.peer.at, true));
    server->unused = far_used ? ~far_used : 0;
    return to_server;
}
