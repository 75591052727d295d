#include "injector/faults/net_path.h"

#include "common/records/fields.h"
#include "injector/undo/netstate.h"

json_t *net_path_plan(const struct target *target, bool with_state, struct error *error)
{
    json_t *state = with_state ? netstate_save(target->link.index, error) : json_array();

    if (!state)
        return NULL;

    json_t *folders = json_array();

    for (size_t i = 0; target->ports[i]; i++) {
        if (rdma_is_active(target->ports[i]->path))
            json_array_append_new(folders, json_string(target->ports[i]->path));
    }
    return json_pack("{s:{s:i,s:o,s:o}}", "path", "index", target->link.index, "ports", folders,
                     "state", state);
}

static json_t *path_field(const struct injection *injection, const char *key)
{
    return json_object_get(json_object_get(injection->undo, "path"), key);
}

int net_path_index(const struct injection *injection)
{
    return (int)json_integer_value(path_field(injection, "index"));
}

static bool ports_are_active(const struct injection *injection)
{
    FOR_EACH_ITEM(folder, path_field(injection, "ports")) {
        if (!rdma_is_active(text_of_json(folder)))
            return false;
    }
    return true;
}

static enum poll_result unreadable(int why, struct error *error)
{
    if (why == ENODEV)
        return poll_failed(error, "the interface is gone");
    return poll_pending(error, "cannot read the interface: %s", strerror(why));
}

enum poll_result net_path_is_down(struct injection *injection, struct error *error)
{
    struct link link;
    int why = link_read(net_path_index(injection), &link);

    if (why)
        return unreadable(why, error);
    if (link.state == LINK_READY && ports_are_active(injection))
        return poll_pending(error, "the interface has its carrier");
    return POLL_DONE;
}

bool net_path_put_back(struct injection *injection, struct error *error)
{
    return netstate_put_back(path_field(injection, "state"), error);
}

enum poll_result net_path_is_restored(struct injection *injection, struct error *error)
{
    struct link link;
    int why = link_read(net_path_index(injection), &link);

    if (why)
        return unreadable(why, error);
    if (link.state == LINK_DOWN)
        return poll_pending(error, "the interface is down");

    bool complete = net_path_put_back(injection, error);

    if (link.state != LINK_READY)
        return poll_pending(error, "the interface has no carrier");
    if (!ports_are_active(injection))
        return poll_pending(error, "its RDMA port is not active");
    return complete ? POLL_DONE : POLL_PENDING;
}
