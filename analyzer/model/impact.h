/* What one fault did to the traffic. The threads that read logs may add to it at the same time. */
#pragma once

#include "common/base/base.h"

/* How many of the worst connections and paths are kept for each fault. */
#define IMPACT_KEPT 8
#define IMPACT_DETAILED 1000 /* faults; those that come later keep only the worst */

/* One connection, or one path from a client to a server. The strings outlive the impact. */
struct victim {
    const char *log;
    const char *peer; /* or NULL for all of the client's */
    int conn;         /* or -1 */
    double harm;      /* the larger, the worse */
    double detect, deadline, recovery;
    double before, after;
};

struct victims {
    struct victim *items; /* the worst first */
    size_t count;
};

struct impact {
    uint64_t affected, failed, unrecovered;     /* connections that stopped, broke, and stayed so */
    uint64_t untouched;                         /* clients that were seen to run right through it */
    double detect, deadline, recovery, stopped; /* the longest, or NAN */
    double before, after;                       /* bytes per second of all clients, or 0 */
    struct victims connections, paths;
    bool only_worst;
};

#define IMPACT_NONE                                                                                \
    ((struct impact){.detect = NAN, .deadline = NAN, .recovery = NAN, .stopped = NAN})

/* A recovery of NAN means that the connection did not move data again. */
void impact_add_outage(struct impact *impact, struct victim victim, double stopped, bool failed);
void impact_add_path(struct impact *impact, struct victim victim);
void impact_add_rates(struct impact *impact, double before, double after);
void impact_add_untouched(struct impact *impact);
void impact_free(struct impact *impact);
