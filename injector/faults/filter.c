/* Blackhole, loss and corrupt: puts a table of nftables rules on an interface. */
#include "common/records/fields.h"
#include "injector/faults/net_path.h"
#include "injector/faults/ruleset.h"
#include "injector/host/nft.h"

/* For each direction. Asking the kernel takes 10 ms, too long to do before every fault. */
static bool netdev_works[DIRECTION_OUT + 1];

/* Frees the script. */
static const char *run(char *script, bool dry, struct error *error)
{
    const char *output = nft_run(script, dry, error);

    free(script);
    return output;
}

/* The table's count of packets, or -1 if there is no such table. */
static long long read_matched(const char *table, struct error *error)
{
    const char *output = run(xasprintf("list counter %s matched", table), false, error);
    const char *packets = output ? strstr(output, "packets ") : NULL;

    return packets ? strtoll(packets + strlen("packets "), NULL, 10) : -1;
}

static bool has_table(enum ruleset_family family, int index)
{
    return read_matched(ruleset_table(family, index), &(struct error){0}) >= 0;
}

/* Adding it first makes this succeed whether or not it exists. */
static bool remove_table(const char *table, struct error *error)
{
    return run(xasprintf("add table %s\ndelete table %s", table, table), false, error);
}

static bool purge(int index, struct error *error)
{
    for (enum ruleset_family family = RULESET_NETDEV; family <= RULESET_INET; family++) {
        if (has_table(family, index) && !remove_table(ruleset_table(family, index), error))
            return false;
    }
    return true;
}

static bool choose_family(const struct schedule_step *step, const struct link *link,
                          enum ruleset_family *family, struct error *error)
{
    *family = RULESET_NETDEV;
    if (run(ruleset_script(*family, link->index, link->name, step), true, error)) {
        netdev_works[step->direction] = true;
        return true;
    }
    if (link->master)
        return false;
    *family = RULESET_INET;
    return run(ruleset_script(*family, link->index, link->name, step), true, error);
}

static bool check(const struct schedule_step *step, const struct target *target,
                  struct error *error)
{
    const char *kind = fault_kinds[step->kind].name;
    enum ruleset_family family;

    for (size_t i = 0; target->ports[i]; i++) {
        if (!target->ports[i]->software)
            return error_set(error,
                             "%s cannot work on %s: the hardware RDMA port %s bypasses nftables; "
                             "use a link or exec fault",
                             kind, target->name, target->ports[i]->name);
    }
    /* It has no way to quote these, and takes a star for a wildcard. */
    if (strpbrk(target->name, "\"*\\"))
        return error_set(error, "nftables cannot name the interface %s", target->name);
    if (has_table(RULESET_NETDEV, target->link.index) ||
        has_table(RULESET_INET, target->link.index))
        return error_set(error,
                         "%s still has an earlier fault's nftables rules; --reset removes them",
                         target->name);
    if (choose_family(step, &target->link, &family, error))
        return true;
    if (step->kind == FAULT_CORRUPT && strstr(error->text, strerror(EPERM)))
        error_format(error, "this kernel lets only real root rewrite packets, and not root in a "
                            "user namespace; run as root");
    return error_set(error, "%s cannot work on %s: %s", kind, target->name, error->text);
}

static json_t *plan(const struct injection *injection, struct error *error)
{
    enum ruleset_family family = RULESET_NETDEV;

    if (!netdev_works[injection->step->direction] &&
        !choose_family(injection->step, &injection->target->link, &family, error))
        return NULL;

    json_t *undo = net_path_plan(injection, false, error);

    json_object_set_new(undo, "netdev", json_boolean(family == RULESET_NETDEV));
    return undo;
}

static enum ruleset_family family_of(const struct injection *injection)
{
    return field_flag(injection->undo, "netdev") ? RULESET_NETDEV : RULESET_INET;
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    const struct link *link = &injection->target->link;
    char *script = ruleset_script(family_of(injection), link->index, link->name, injection->step);

    return run(script, false, error) ? POLL_DONE : POLL_FAILED;
}

static enum poll_result confirm(struct injection *injection, struct error *error)
{
    if (!target_check_name(injection->target, error))
        return POLL_PENDING;
    if (has_table(family_of(injection), net_path_index(injection)))
        return POLL_DONE;
    return poll_pending(error, "its nftables table is missing");
}

static enum poll_result revert(struct injection *injection, struct error *error)
{
    const char *table = ruleset_table(family_of(injection), net_path_index(injection));

    /* The rules go first, so that the count is final when it is read. */
    if (run(xasprintf("flush table %s", table), false, error)) {
        long long matched = read_matched(table, error);

        if (matched >= 0)
            json_object_set_new(injection->record, "matched", json_integer(matched));
    }
    return remove_table(table, error) ? POLL_DONE : POLL_FAILED;
}

const struct fault_ops filter_ops = {
    .needs_net_admin = true,
    .check = check,
    .plan = plan,
    .apply = apply,
    .confirm = confirm,
    .revert = revert,
    .restored = net_path_is_restored,
    .purge = purge,
};
