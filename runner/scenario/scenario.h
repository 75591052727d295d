/* One test, checked and with its defaults filled in. docs/scenarios.md has the form. */
#pragma once

#include "common/records/vocabulary.h"
#include "common/schedule/schedule.h"
#include "runner/scenario/hosts.h"

enum placement {
    PLACE_SPLIT,
    PLACE_NODE,
    PLACE_SLOT
};

struct scenario_role {
    uint64_t count;
    struct strlist hosts; /* empty leaves it to the placement */
    struct strlist args, wrapper;
    struct strlist cpus; /* numbers, or the one word "auto" */
    bool shares_cpus;    /* the list is the scenario's, not the role's own */
    json_t *env;         /* strings, and null to unset; the scenario's own are merged in */
    const char *program, *ucx_prefix, *memory; /* or NULL */
};

struct scenario {
    json_t *json; /* with what came from the surroundings written in, so it repeats the run */
    char *where;  /* names it in errors */
    const char *name;
    uint64_t seed;
    double duration, settle, client_wait;
    double start_timeout, stop_timeout, silence;
    bool keep_going, compact;
    uint64_t core_limit; /* bytes on each host; 0 keeps no core files */

    bool lab;
    struct host_list hosts;
    int placement;
    uint64_t tasks_per_node; /* or 0 */
    uint64_t port, connections;
    bool port_is_fixed, bind;

    struct strlist args; /* the client's line */
    struct scenario_role roles[TRAFFIC_ROLES];
    struct strlist injector_args, injector_wrapper;
    struct schedule schedule; /* with no steps if there is none */
    struct strlist analyzer_args;
    double no_traffic;
};

/*
 * Holds a reference to the JSON, and changes it. The prefix of the surroundings must outlive the
 * scenario. Call scenario_free even after a failure.
 */
bool scenario_parse(struct scenario *scenario, json_t *json, const char *where,
                    const struct surroundings *surroundings, struct error *error);
void scenario_free(struct scenario *scenario);
