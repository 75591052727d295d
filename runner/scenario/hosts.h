/* The hosts of a scenario: named ones, a Slurm allocation's, or those of the local lab. */
#pragma once

#include "runner/scenario/launcher.h"
#include "runner/scenario/section.h"

#define HOSTS_MAX_INTERFACES 16
#define HOSTS_MAX_IN_LAB 250 /* besides the switch, which comes last and holds the bridges */

struct scenario_host {
    const char *name;
    const char *prefix;        /* where the tools are */
    struct strlist interfaces; /* those that carry traffic; with none, it runs no io_demo */
    struct launcher launcher;
    json_t *env;
};

struct host_list {
    struct scenario_host *items;
    size_t count;
    struct strlist names; /* of the items */
    bool shared_memory;   /* between those of the lab */
};

/* Both fill a zeroed list, which needs hosts_free even after a failure. */
bool hosts_read_named(struct host_list *hosts, const struct section *top);
bool hosts_read_lab(struct host_list *hosts, const struct section *top);

void hosts_free(struct host_list *hosts);
