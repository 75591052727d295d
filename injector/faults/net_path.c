#include "injector/faults/net_path.h"

#include "common/records/fields.h"
#include "injector/undo/netstate.h"

static json_t *plan_path(const struct target *target, bool with_state, struct error *error)
{
    json_t *state = with_state ? netstate_save(target->link.index, error) : json_array();
    struct link link;

    if (!state)
        return NULL;

    json_t *folders = json_array();
    bool bonded = target->link.master && !link_read(target->link.index, &link) && !link.benched;

    for (size_t i = 0; target->ports[i]; i++) {
        if (rdma_is_active(target->ports[i]->path))
            json_array_append_new(folders, json_string(target->ports[i]->path));
    }
    return json_pack("{s:i,s:o,s:o,s:b}", "index", target->link.index, "ports", folders, "state",
                     state, "bonded", bonded);
}

static bool plan_members(json_t *path, const struct target *bond, bool with_state,
                         struct error *error)
{
    json_auto_t *members = json_array();

    if (!target_check_members(bond, error))
        return false;
    for (struct target **member = bond->members; *member; member++) {
        struct link link;

        if (link_read((*member)->link.index, &link) || link.state == LINK_DOWN)
            continue;

        json_t *own = plan_path(*member, with_state, error);

        if (!own)
            return false;
        field_set_text(own, "name", link.name);
        json_object_set_new(own, "unplugged", json_boolean(link.state != LINK_READY));
        json_array_append_new(members, own);
    }
    if (json_array_size(members))
        json_object_set(path, "members", members);
    return true;
}

json_t *net_path_plan(const struct injection *injection, bool with_state, struct error *error)
{
    json_auto_t *path = plan_path(injection->target, with_state, error);

    if (!path ||
        (injection->ops->cuts_links && !plan_members(path, injection->target, with_state, error)))
        return NULL;
    return json_pack("{s:O}", "path", path);
}

static json_t *path_of(const struct injection *injection)
{
    return json_object_get(injection->undo, "path");
}

static json_t *members_of(const struct injection *injection)
{
    return json_object_get(path_of(injection), "members");
}

static int index_of(const json_t *path)
{
    return (int)field_integer(path, "index");
}

int net_path_index(const struct injection *injection)
{
    return index_of(path_of(injection));
}

/* Makes the error one about a member, and passes the result on. */
static enum poll_result of_member(const json_t *member, enum poll_result result,
                                  struct error *error)
{
    error_format(error, "its member %s: %s", field_text(member, "name"), error->text);
    return result;
}

static bool set_up(const json_t *path, bool up, struct error *error)
{
    int why = link_set_up(index_of(path), up);
    const char *name = *field_text(path, "name") ? field_text(path, "name") : "it";

    if (!why || (up && why == ENODEV))
        return true;
    return error_set(error, up ? "cannot bring %s up: %s" : "cannot take %s down: %s", name,
                     strerror(why));
}

bool net_path_set_down(const struct injection *injection, struct error *error)
{
    FOR_EACH_ITEM(member, members_of(injection)) {
        if (!set_up(member, false, error))
            return false;
    }
    return members_of(injection) || set_up(path_of(injection), false, error);
}

bool net_path_set_up(const struct injection *injection, struct error *error)
{
    bool all = set_up(path_of(injection), true, error);

    FOR_EACH_ITEM(member, members_of(injection)) {
        if (!set_up(member, true, error))
            all = false;
    }
    return all;
}

static bool ports_are_active(const json_t *path)
{
    FOR_EACH_ITEM(folder, json_object_get(path, "ports")) {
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

static enum poll_result has_lost_carrier(const json_t *path, struct error *error)
{
    struct link link;
    int why = link_read(index_of(path), &link);

    if (why)
        return unreadable(why, error);
    if (link.state == LINK_READY)
        return poll_pending(error, "the interface has its carrier");
    return POLL_DONE;
}

static enum poll_result is_down(const json_t *path, struct error *error)
{
    enum poll_result result = has_lost_carrier(path, error);

    return result == POLL_PENDING && !ports_are_active(path) ? POLL_DONE : result;
}

enum poll_result net_path_is_down(struct injection *injection, struct error *error)
{
    FOR_EACH_ITEM(member, members_of(injection)) {
        enum poll_result result = has_lost_carrier(member, error);

        if (result != POLL_DONE)
            return of_member(member, result, error);
    }
    return members_of(injection) ? POLL_DONE : is_down(path_of(injection), error);
}

enum poll_result net_path_is_damaged(struct injection *injection, struct error *error)
{
    FOR_EACH_ITEM(member, members_of(injection)) {
        if (!field_flag(member, "unplugged") && has_lost_carrier(member, error) == POLL_DONE)
            return POLL_DONE;
    }
    return is_down(path_of(injection), error);
}

void net_path_put_back(struct injection *injection)
{
    FOR_EACH_ITEM(member, members_of(injection))
        netstate_put_back(json_object_get(member, "state"), &(struct error){0});
    netstate_put_back(json_object_get(path_of(injection), "state"), &(struct error){0});
}

static enum poll_result is_restored(const json_t *path, struct error *error)
{
    struct link link;
    int why = link_read(index_of(path), &link);

    if (why)
        return unreadable(why, error);
    if (link.state == LINK_DOWN)
        return poll_pending(error, "the interface is down");

    bool complete = netstate_put_back(json_object_get(path, "state"), error);

    if (link.state != LINK_READY && !field_flag(path, "unplugged"))
        return poll_pending(error, "the interface has no carrier");
    /* Until then, a fault on another member would be one that the bond cannot survive. */
    if (link.benched && field_flag(path, "bonded"))
        return poll_pending(error, "its bond has not taken it back");
    if (!ports_are_active(path))
        return poll_pending(error, "its RDMA port is not active");
    return complete ? POLL_DONE : POLL_PENDING;
}

enum poll_result net_path_is_restored(struct injection *injection, struct error *error)
{
    /* One member that stays away must not keep the routes of the rest from returning. */
    net_path_put_back(injection);
    FOR_EACH_ITEM(member, members_of(injection)) {
        enum poll_result result = is_restored(member, error);

        if (result != POLL_DONE)
            return of_member(member, result, error);
    }
    return is_restored(path_of(injection), error);
}
