/* What a fault is applied to: an interface with the RDMA ports behind it, or a process. */
#pragma once

#include "common/base/strlist.h"
#include "injector/host/host.h"
#include "injector/host/process.h"
#include "injector/host/verbs.h"
#include "injector/undo/journal.h"

/* In their order. Each fault's end is the next one's TRAFFIC_QUIET. */
enum traffic_moment {
    TRAFFIC_QUIET,
    TRAFFIC_STARTED,
    TRAFFIC_CONFIRMED,
    TRAFFIC_REVERTING,
    TRAFFIC_MOMENTS,
};

struct traffic_sample {
    double time; /* monotonic; 0 if there are no counters */
    struct link_counters interface, ports;
    bool ready;
};

struct target {
    char name[32]; /* the interface, or "pid N" */
    char *entry_name;
    struct journal_entry *entry; /* NULL until it is held */

    struct proc_stat process; /* a pid of 0 for an interface */

    const struct host *host;
    struct link link;               /* as it was found */
    struct strlist carries;         /* the interfaces that are stacked on it */
    struct target **members;        /* of a bond; NULL-terminated, and neither claimed nor held */
    const struct rdma_port **ports; /* NULL-terminated; they belong to the host */
    struct verbs_watch *watches;    /* one for each port */
    json_t *port_events;
    struct traffic_sample samples[TRAFFIC_MOMENTS];
    int claim;
};

/* The journal must be open. target_for_process gives NULL on failure. */
struct target *target_for_interface(const struct host *host, const struct link *link);
struct target *target_for_process(pid_t pid, struct error *error);

/*
 * Keeps other injectors off an interface, whatever their journal, until this process and its
 * guardian are gone. With `keep` false it only looks. If another user has taken the claim's name,
 * it warns and succeeds.
 */
bool target_claim(struct target *target, bool keep, struct error *error);

/* Locks the target's journal entry. Fails if that holds an undo which is still to be done. */
bool target_hold(struct target *target, struct error *error);

/* Fails if it was renamed. nftables and site commands go by the name, and would miss it. */
bool target_check_name(const struct target *target, struct error *error);

/* The same, and if it is down, has no carrier, or has RDMA ports and none active. */
bool target_check_up(const struct target *target, struct error *error);

/* Fails if a bond's members are no longer those that were found, checked and claimed. */
bool target_check_members(const struct target *target, struct error *error);

/* Lets go of all the above. Accepts NULL. */
void target_free(struct target *target);
