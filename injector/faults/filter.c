#include "injector/faults/filter.h"

#include <inttypes.h>

#include "common/options/units.h"
#include "common/records/fields.h"
#include "injector/faults/net_path.h"
#include "injector/host/nft.h"

/* Packets of this size are mostly payload. Smaller ones are taken only after many have passed. */
#define LARGE_PACKET 1024
#define SMALL_PACKET 320
#define SMALL_PACKETS_SPARED 1000

/*
 * The word to alter is bytes 254 and 255 from the transport header: as far in as older kernels
 * reach, and well past UCX's headers.
 */
#define WORD "@th,2032,16"
#define URGENT_POINTER "@th,144,16"
#define NTH_PACKET "numgen inc mod 4294967295"
#define COUNT "counter name matched"

/* A table's family and name, as scripts give them, until the next call. */
static const char *table_of(enum filter_family family, int index)
{
    static char table[32];

    sprintf(table, "%s io_injector_%d", family == FILTER_NETDEV ? "netdev" : "inet", index);
    return table;
}

/*
 * The lowest bit of the word is flipped. TCP's urgent pointer, which nobody reads, takes up the
 * difference, so the checksum stays right whether it was computed before or will be after.
 */
static void add_corruption(struct strlist *lines, const char *table, uint64_t packets)
{
    static const char *const tcp = "meta l4proto tcp " URGENT_POINTER " 0";

    strlist_addf(lines, "add chain %s alter", table);
    if (packets != UNITS_ENDLESS)
        strlist_addf(lines, "add rule %s alter " NTH_PACKET " >= %" PRIu64 " accept", table,
                     packets);
    strlist_addf(lines,
                 "add rule %s alter %s " WORD " & 1 == 1 " WORD " set " WORD " ^ 1 " URGENT_POINTER
                 " set 1 " COUNT " accept",
                 table, tcp);
    strlist_addf(lines,
                 "add rule %s alter %s " WORD " set " WORD " ^ 1 " URGENT_POINTER
                 " set 0xfffe " COUNT " accept",
                 table, tcp);
    strlist_addf(lines, "add rule %s alter meta l4proto udp " WORD " set " WORD " ^ 1 " COUNT,
                 table);

    strlist_addf(lines, "add chain %s choose", table);
    strlist_addf(lines, "add rule %s choose meta length >= %d goto alter", table, LARGE_PACKET);
    strlist_addf(lines, "add rule %s choose meta length >= %d " NTH_PACKET " >= %d goto alter",
                 table, SMALL_PACKET, SMALL_PACKETS_SPARED);

    /* 4791 is RoCE's port. */
    strlist_addf(lines, "add rule %s hit %s goto choose", table, tcp);
    strlist_addf(lines, "add rule %s hit udp dport 4791 goto choose", table);
}

static void add_hook(struct strlist *lines, const char *table, enum filter_family family,
                     const char *interface, bool inward)
{
    if (family == FILTER_NETDEV) {
        const char *hook = inward ? "ingress" : "egress";

        strlist_addf(lines,
                     "add chain %s on_%s { type filter hook %s device \"%s\" priority -450; }",
                     table, hook, hook, interface);
        strlist_addf(lines, "add rule %s on_%s goto hit", table, hook);
    } else {
        const char *hook = inward ? "prerouting" : "postrouting";

        strlist_addf(lines, "add chain %s on_%s { type filter hook %s priority -450; }", table,
                     hook, hook);
        strlist_addf(lines, "add rule %s on_%s %s \"%s\" goto hit", table, hook,
                     inward ? "iif" : "oif", interface);
    }
}

char *filter_script(enum filter_family family, int index, const char *interface,
                    const struct schedule_step *step)
{
    const char *table = table_of(family, index);
    long per_million = lround(step->percent * 1e4);
    AUTO_STRLIST lines = {0};

    strlist_addf(&lines, "create table %s", table);
    strlist_addf(&lines, "add counter %s matched", table);
    strlist_addf(&lines, "add chain %s hit", table);
    if (per_million < 1000000)
        strlist_addf(&lines, "add rule %s hit numgen random mod 1000000 >= %ld accept", table,
                     per_million);
    if (step->kind == FAULT_CORRUPT)
        add_corruption(&lines, table, step->packets);
    else
        strlist_addf(&lines, "add rule %s hit " COUNT " drop", table);
    if (step->direction != DIRECTION_OUT)
        add_hook(&lines, table, family, interface, true);
    if (step->direction != DIRECTION_IN)
        add_hook(&lines, table, family, interface, false);
    return strlist_join(&lines, "\n");
}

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

static bool has_table(enum filter_family family, int index)
{
    return read_matched(table_of(family, index), &(struct error){0}) >= 0;
}

/* Adding it first makes this succeed whether or not it exists. */
static bool remove_table(const char *table, struct error *error)
{
    return run(xasprintf("add table %s\ndelete table %s", table, table), false, error);
}

bool filter_purge(int index, struct error *error)
{
    for (enum filter_family family = FILTER_NETDEV; family <= FILTER_INET; family++) {
        if (has_table(family, index) && !remove_table(table_of(family, index), error))
            return false;
    }
    return true;
}

static bool choose_family(const struct schedule_step *step, const struct link *link,
                          enum filter_family *family, struct error *error)
{
    *family = FILTER_NETDEV;
    if (run(filter_script(*family, link->index, link->name, step), true, error)) {
        netdev_works[step->direction] = true;
        return true;
    }
    if (link->master)
        return false;
    *family = FILTER_INET;
    return run(filter_script(*family, link->index, link->name, step), true, error);
}

static bool check(const struct schedule_step *step, const struct target *target,
                  struct error *error)
{
    const char *kind = fault_kinds[step->kind].name;
    enum filter_family family;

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
    if (has_table(FILTER_NETDEV, target->link.index) || has_table(FILTER_INET, target->link.index))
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
    enum filter_family family = FILTER_NETDEV;

    if (!netdev_works[injection->step->direction] &&
        !choose_family(injection->step, &injection->target->link, &family, error))
        return NULL;

    json_t *undo = net_path_plan(injection->target, false, error);

    json_object_set_new(undo, "netdev", json_boolean(family == FILTER_NETDEV));
    return undo;
}

static enum filter_family family_of(const struct injection *injection)
{
    return field_flag(injection->undo, "netdev") ? FILTER_NETDEV : FILTER_INET;
}

static enum poll_result apply(struct injection *injection, struct error *error)
{
    const struct link *link = &injection->target->link;
    char *script = filter_script(family_of(injection), link->index, link->name, injection->step);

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
    const char *table = table_of(family_of(injection), net_path_index(injection));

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
    .purge = filter_purge,
};
