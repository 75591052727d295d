#include "injector/faults/net_path.h"

#include <errno.h>
#include <string.h>

#include "injector/undo/netstate.h"

static bool is_active(const char *folder)
{
    return folder && !strcmp(rdma_state(folder), "active");
}

static json_t *active_ports(const struct target *target)
{
    json_t *folders = json_array();

    for (size_t i = 0; target->ports[i]; i++) {
        if (is_active(target->ports[i]->path))
            json_array_append_new(folders, json_string(target->ports[i]->path));
    }
    return folders;
}

static bool all_active(const json_t *path)
{
    json_t *folder;
    size_t i;

    json_array_foreach(json_object_get(path, "ports"), i, folder) {
        if (!is_active(json_string_value(folder)))
            return false;
    }
    return true;
}

bool path_has_name(const struct target *target, struct error *error)
{
    struct link link;

    return link_read(target->link.index, &link) || !strcmp(link.name, target->name) ||
           error_set(error, "%s has been renamed to %s", target->name, link.name);
}

bool path_check(const struct target *target, struct error *error)
{
    if (target->process.pid)
        return true;

    struct link link;
    int why = link_read(target->link.index, &link);
    bool active = !target->ports[0];

    if (why)
        return error_set(error, "%s: %s", target->name, strerror(why));
    if (!path_has_name(target, error))
        return false;
    if (link.state == LINK_DOWN)
        return error_set(error, "%s is already down; --reset raises it", target->name);
    if (link.state != LINK_READY)
        return error_set(error, "%s is already down: it has no carrier", target->name);
    for (size_t i = 0; target->ports[i]; i++)
        active |= is_active(target->ports[i]->path);
    return active || error_set(error, "%s is already down: its RDMA port %s is not active",
                               target->name, target->ports[0]->name);
}

json_t *path_describe(const struct target *target, bool with_state, struct error *error)
{
    json_t *state = with_state ? netstate_save(target->link.index, error) : json_array();

    return state ? json_pack("{s:i,s:o,s:o}", "index", target->link.index, "ports",
                             active_ports(target), "state", state)
                 : NULL;
}

int path_index(const json_t *path)
{
    return (int)json_integer_value(json_object_get(path, "index"));
}

static enum poll_result unreadable(int why, struct error *error)
{
    if (why == ENODEV)
        return poll_failed(error, "the interface is gone");
    return poll_pending(error, "cannot read the interface: %s", strerror(why));
}

enum poll_result path_is_cut(const json_t *path, struct error *error)
{
    struct link link;
    int why = link_read(path_index(path), &link);

    if (why)
        return unreadable(why, error);
    if (link.state == LINK_READY && all_active(path))
        return poll_pending(error, "the interface has its carrier");
    return POLL_DONE;
}

void path_put_back(json_t *path)
{
    netstate_put_back(json_object_get(path, "state"), &(struct error){0});
}

enum poll_result path_is_whole(json_t *path, struct error *error)
{
    struct link link;
    int why = link_read(path_index(path), &link);

    if (why)
        return unreadable(why, error);
    if (link.state == LINK_DOWN)
        return poll_pending(error, "the interface is down");

    bool complete = netstate_put_back(json_object_get(path, "state"), error);

    if (link.state != LINK_READY)
        return poll_pending(error, "the interface has no carrier");
    if (!all_active(path))
        return poll_pending(error, "its RDMA port is not active");
    return complete ? POLL_DONE : POLL_PENDING;
}
