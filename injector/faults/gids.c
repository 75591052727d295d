#include "injector/faults/gids.h"

#include <arpa/inet.h>

#include "common/records/fields.h"

static void add_table(json_t *all, const struct rdma_port *port)
{
    json_auto_t *gids = rdma_gids(port);

    FOR_EACH_ITEM(gid, gids)
        field_set_text(gid, "port", port->name);
    json_array_extend(all, gids);
}

static json_t *read_target(const struct target *target)
{
    json_t *all = json_array();

    for (size_t i = 0; target->ports[i]; i++)
        add_table(all, target->ports[i]);
    return all;
}

/* A bond of separate ports keeps its GIDs on the active member's, so a failover moves them. */
static json_t *read_host(const struct host *host)
{
    json_t *all = json_array();

    for (size_t i = 0; i < host->ports.count; i++)
        add_table(all, &host->ports.items[i]);
    return all;
}

/* The entries of one table that the other does not have in the same place. */
static json_t *difference(const json_t *these, const json_t *others)
{
    json_t *missing = json_array();

    FOR_EACH_ITEM(entry, these) {
        size_t at = 0;

        while (at < json_array_size(others) && !json_equal(entry, json_array_get(others, at)))
            at++;
        if (at == json_array_size(others))
            json_array_append(missing, entry);
    }
    return missing;
}

/* A slot is read from three files, so one that is just being filled may show only its address. */
static bool agrees(const json_t *entry, const json_t *gid, const char *key)
{
    return !*field_text(entry, key) || !strcmp(field_text(entry, key), field_text(gid, key));
}

static const json_t *find(const json_t *table, const json_t *gid)
{
    FOR_EACH_ITEM(entry, table) {
        if (agrees(entry, gid, "gid") && agrees(entry, gid, "type") &&
            agrees(entry, gid, "interface"))
            return entry;
    }
    return NULL;
}

static bool is_temporary(const struct links *links, const json_t *gid)
{
    struct in6_addr own;
    size_t size;

    inet_pton(AF_INET6, field_text(gid, "gid"), &own);
    for (size_t i = 0; i < links->address_count; i++) {
        const struct link_address *address = &links->addresses[i];

        if (address->temporary &&
            !memcmp(link_address_bytes(&address->address, &size), &own, sizeof(own)))
            return true;
    }
    return false;
}

void gids_take(struct gid_snapshot *before, const struct target *target)
{
    struct links links = {0};

    *before = (struct gid_snapshot){target, read_target(target), json_array()};
    if (json_array_size(before->table))
        links_load(&links, &(struct error){0});
    FOR_EACH_ITEM(gid, before->table) {
        if (!is_temporary(&links, gid))
            json_array_append(before->lasting, gid);
    }
    links_free(&links);
}

void gids_free(struct gid_snapshot *before)
{
    json_decref(before->table);
    json_decref(before->lasting);
}

/* InfiniBand's GIDs name no interface. */
static bool can_return(const json_t *gid)
{
    const char *name = field_text(gid, "interface");
    struct link link;

    return !*name || (!link_read((int)if_nametoindex(name), &link) && link.state != LINK_DOWN);
}

bool gids_are_back(const struct gid_snapshot *before, struct error *error)
{
    json_auto_t *now = read_target(before->target), *displaced = difference(before->lasting, now);
    json_auto_t *all = json_array_size(displaced) ? read_host(before->target->host) : NULL;

    FOR_EACH_ITEM(gid, displaced) {
        if (!find(all, gid) && can_return(gid))
            return error_set(error, "the GID %s, at index %lld of %s before, has not come back",
                             field_text(gid, "gid"), field_integer(gid, "index"),
                             field_text(gid, "port"));
    }
    return true;
}

static json_t *find_moves(const struct host *host, const json_t *removed, const json_t *added)
{
    json_auto_t *all = read_host(host);
    json_t *moves = json_array();

    FOR_EACH_ITEM(gid, removed) {
        const json_t *entry = find(added, gid) ? find(added, gid) : find(all, gid);

        if (!entry)
            continue;

        json_t *move = json_copy(gid);

        json_object_set(move, "new_index", json_object_get(entry, "index"));
        json_object_set(move, "new_port", json_object_get(entry, "port"));
        json_array_append_new(moves, move);
    }
    return moves;
}

json_t *gids_changes(const struct gid_snapshot *before)
{
    json_auto_t *now = read_target(before->target);

    if (json_equal(now, before->table))
        return NULL;

    json_t *added = difference(now, before->table), *removed = difference(before->table, now);

    return json_pack("{s:o,s:o,s:o}", "added", added, "removed", removed, "moved",
                     find_moves(before->target->host, removed, added));
}
