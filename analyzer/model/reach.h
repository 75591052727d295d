/*
 * Which connections a fault reaches, from the hosts, interfaces and processes in run.json. What the
 * evidence does not tell is taken at its widest, so that time alone decides.
 */
#pragma once

#include "analyzer/input/event.h"
#include "analyzer/input/manifest.h"

/* Where some connections run. A zeroed one stands for any. Its strings belong to the manifest. */
struct path {
    struct path_end {
        const char *host, *log; /* NULL for any that has a process of this role */
        uint32_t unused;        /* a bit for each of the host's interfaces that they do not cross */
    } ends[TRAFFIC_ROLES];
};

#define PATH_ANY (&(const struct path){0})

/* A zeroed one reaches everything. */
struct reach {
    bool known;
    bool roles[TRAFFIC_ROLES]; /* those of the processes that it touches */
    const char *host;
    const char *log;     /* of the process, if it is a fault on one */
    uint32_t interfaces; /* or else a bit for each of the host's that it cuts */
};

struct reach reach_of(const struct manifest *manifest, const struct fault_record *fault);
bool reach_covers(const struct reach *reach, const struct path *path);

/* All connections of a process, whose life may be NULL. */
struct path path_of_process(const struct life *life);

/* Those of a client to the server at an address. */
struct path path_to_server(const struct manifest *manifest, struct path client, const char *peer);

/* One of those, from the event of its being connected. */
struct path path_of_lanes(const struct manifest *manifest, struct path to_server,
                          const struct event *connected);

/* Whether that event names a transport other than TCP. */
bool lanes_leave_tcp(const struct event *connected);
