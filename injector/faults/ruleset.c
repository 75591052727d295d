#include "injector/faults/ruleset.h"

#include <inttypes.h>

#include "common/options/units.h"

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

const char *ruleset_table(enum ruleset_family family, int index)
{
    static char table[32];

    sprintf(table, "%s io_injector_%d", family == RULESET_NETDEV ? "netdev" : "inet", index);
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

static void add_hook(struct strlist *lines, const char *table, enum ruleset_family family,
                     const char *interface, bool inward)
{
    if (family == RULESET_NETDEV) {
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

char *ruleset_script(enum ruleset_family family, int index, const char *interface,
                     const struct schedule_step *step)
{
    const char *table = ruleset_table(family, index);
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
