/*
 * Which process runs where, and which host applies which fault. What only a host can tell starts
 * as a placeholder, and the preflight replaces it. Nothing here does I/O.
 */
#pragma once

#include "common/schedule/timeline.h"
#include "runner/scenario/scenario.h"

#define PLAN_MOST_FAULTS 10000000 /* how far a schedule is looked through */

struct plan_interface {
    const char *name;
    char *address;
    char *rdma_port;      /* as UCX_NET_DEVICES spells it, or NULL */
    char switch_port[32]; /* in the lab, the other end of its veth */
};

struct plan_host {
    const struct scenario_host *spec;
    struct plan_interface interfaces[HOSTS_MAX_INTERFACES];
    size_t interface_count;
    size_t processes[TRAFFIC_ROLES]; /* how many it runs */
    json_t *faults;                  /* the steps for its injector; empty if it needs none */

    int lab_network;     /* a descriptor of its namespace, once the lab exists */
    bool checked;        /* the preflight has filled in what follows, and the interfaces */
    char *scratch;       /* the agent's folder */
    struct strlist cpus; /* those it may use */
    bool stock[TRAFFIC_ROLES];
    char *ucx_versions[TRAFFIC_ROLES]; /* or NULL */
    double clock_offset;               /* its clock minus ours, before any step */
    double mono_offset;                /* its monotonic clock minus our steady one; or 0 */
    bool clock_fixed;                  /* the analyzer has begun to use those two */
    json_t *clock_steps;               /* as in run.json, or NULL */
};

struct plan_process {
    enum role role;
    size_t index; /* within its role */
    struct plan_host *host;
    const char *tag; /* server_0 */
    char *name;      /* its log's name, without ".log" */
    int port;        /* a server's */
};

/* One for each step of the schedule. */
struct plan_step {
    struct plan_host *host;
    struct plan_process *process; /* or NULL */
    size_t injector_step;         /* its index in the host's faults */
    bool left_out;                /* it has cycles, and gets no turn within the duration */
};

struct plan {
    const struct scenario *scenario;
    struct plan_host *hosts;
    size_t host_count;
    struct plan_process *processes; /* the servers, then the clients */
    size_t process_count;
    struct strlist tags; /* of the processes */
    struct plan_step *steps;
    size_t first_turns; /* how many faults it takes to run once each step that fits */
};

/* Fills in the interfaces that steps leave out. Call plan_free even after a failure. */
bool plan_make(struct plan *plan, struct scenario *scenario, struct error *error);
void plan_free(struct plan *plan);

/* A host with no processes and no faults is left alone. */
bool plan_uses(const struct plan_host *host);

void plan_start_timeline(const struct plan *plan, struct timeline *timeline);

/*
 * Whether a fault that starts at its `start` ends in time for traffic to settle. An endless one is
 * cut to the time that there is.
 */
bool plan_fit_fault(const struct plan *plan, struct timeline_fault *fault);

/* The timeline's next fault, if there is one and it fits. */
bool plan_next_fault(const struct plan *plan, struct timeline *timeline,
                     struct timeline_fault *fault);

/* How many fault records the schedule makes if nothing delays it. */
json_int_t plan_count_faults(const struct plan *plan);

/* How many it takes for one fault: one for each interface, or one for its process. */
size_t plan_count_targets(const struct timeline_fault *fault);

/* "link eth0 on node1 for 2 s". The caller frees it. */
char *plan_describe_fault(const struct plan *plan, const struct timeline_fault *fault);
