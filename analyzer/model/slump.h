/*
 * A client's speed against its own healthy start: the first seconds in which every client moved
 * data and no fault held. This needs every process to have been read.
 */
#pragma once

#include "analyzer/model/run.h"

#define COLLAPSE 0.25 /* of the healthy start's speed */

/* Speeds are bytes per second. */
struct slump {
    const char *peer; /* NULL for all of the client's servers */
    struct spell slow;
    double healthy;
    double kept;                   /* the share of that speed, allowing for chance in the sizes */
    const struct process *starved; /* one whose want of CPU explains it, or NULL */
};

/*
 * Finds a lasting time below --min-throughput, or without that a collapse: on the whole client, or
 * else on one of its paths. One that a want of CPU explains is given only if there is no other.
 */
bool slump_find(const struct run *run, const struct process *client, struct slump *slump);

/* Its speed at the end as a share of that at the start, or NAN if no slump could have shown. */
double slump_kept(const struct run *run, const struct process *client);
