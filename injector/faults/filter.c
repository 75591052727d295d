#include "injector/faults/filter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "injector/faults/injection.h"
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
    char *table = ruleset_table(family, index);
    bool found = read_matched(table, &(struct error){0}) >= 0;

    free(table);
    return found;
}

/* Adding it first makes this succeed whether or not it exists. */
static bool remove_table(const char *table, struct error *error)
{
    return run(xasprintf("add table %s\ndelete table %s", table, table), false, error);
}

bool fault_filter_remove(int index, struct error *error)
{
    bool ok = true;

    for (enum ruleset_family family = RULESET_NETDEV; ok && family <= RULESET_INET; family++) {
        char *table = ruleset_table(family, index);

        ok = !has_table(family, index) || remove_table(table, error);
        free(table);
    }
    return ok;
}

static bool choose_family(const struct schedule_step *step, const struct link *link,
                          enum ruleset_family *family, struct error *error)
{
    *family = RULESET_NETDEV;
    if (run(ruleset_create(*family, link->index, link->name, step), true, error)) {
        netdev_works[step->direction] = true;
        return true;
    }
    if (link->master)
        return false;
    *family = RULESET_INET;
    return run(ruleset_create(*family, link->index, link->name, step), true, error);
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

static json_t *plan(const struct fault *fault, struct error *error)
{
    enum ruleset_family family = RULESET_NETDEV;

    if (!netdev_works[fault->step->direction] &&
        !choose_family(fault->step, &fault->target->link, &family, error))
        return NULL;
    return json_pack("{s:o,s:b}", "path", path_describe(fault->target, false, error), "netdev",
                     family == RULESET_NETDEV);
}

static enum ruleset_family family_of(const struct fault *fault)
{
    return json_is_true(json_object_get(fault->undo, "netdev")) ? RULESET_NETDEV : RULESET_INET;
}

static enum poll_result apply(struct fault *fault, struct error *error)
{
    const struct link *link = &fault->target->link;
    char *script = ruleset_create(family_of(fault), link->index, link->name, fault->step);

    return run(script, false, error) ? POLL_DONE : POLL_FAILED;
}

static enum poll_result confirm(struct fault *fault, struct error *error)
{
    if (!path_has_name(fault->target, error))
        return POLL_PENDING;
    if (has_table(family_of(fault), path_index(fault_path(fault))))
        return POLL_DONE;
    return poll_pending(error, "its nftables table is missing");
}

static enum poll_result revert(struct fault *fault, struct error *error)
{
    char *table = ruleset_table(family_of(fault), path_index(fault_path(fault)));

    /* The rules go first, so that the count is final when it is read. */
    if (run(xasprintf("flush table %s", table), false, error)) {
        long long matched = read_matched(table, error);

        if (matched >= 0)
            json_object_set_new(fault->record, "matched", json_integer(matched));
    }

    bool removed = remove_table(table, error);

    free(table);
    return removed ? POLL_DONE : POLL_FAILED;
}

static enum poll_result restored(struct fault *fault, struct error *error)
{
    return path_is_whole(fault_path(fault), error);
}

const struct fault_ops fault_filter_ops = {check, plan, apply, confirm, revert, restored};
