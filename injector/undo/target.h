/* What a fault is applied to: an interface with the RDMA ports behind it, or a process. */
#pragma once

#include "injector/host/process.h"
#include "injector/host/rdma.h"
#include "injector/host/verbs.h"
#include "injector/undo/journal.h"

/* The machine as it was when it was loaded. */
struct host {
    struct links links;
    struct rdma_ports ports;
};

struct traffic_sample {
    double time; /* monotonic; 0 if there is no sample */
    struct traffic interface, ports;
};

struct target {
    char name[32]; /* the interface, or "pid N" */
    char *entry_name;
    struct journal_entry *entry; /* NULL until it is held */

    struct process process; /* a pid of 0 for an interface */

    struct link link;               /* as it was found */
    const struct rdma_port **ports; /* NULL-terminated; they belong to the host */
    struct verbs_watch **watches;   /* one for each port; NULL if ibverbs cannot open it */
    json_t *port_events;
    struct traffic_sample quiet; /* from when it was last free of faults */
    int claim;
};

bool host_load(struct host *host, struct error *error);
void host_free(struct host *host);

/* Finds an interface by its own name, or by its RDMA port's. NULL on failure. */
const struct link *host_find(const struct host *host, const char *name, struct error *error);

/* The journal must be open. target_for_process gives NULL on failure. */
struct target *target_for_interface(const struct host *host, const struct link *link);
struct target *target_for_process(pid_t pid, struct error *error);

/*
 * Keeps other injectors off an interface, whatever their journal, until this process and its
 * guardian are gone. With `keep` false it only looks.
 */
bool target_claim(struct target *target, bool keep, struct error *error);

/* Locks the target's journal entry. Fails if that holds an undo which is still to be done. */
bool target_hold(struct target *target, struct error *error);

/* Whether the journal holds an undo for it. */
bool target_is_left_over(const struct target *target);

/* Starts to collect the events of its ports. It warns of a port that cannot be watched. */
void target_watch(struct target *target);

/* Lets go of all the above. Accepts NULL. */
void target_free(struct target *target);
