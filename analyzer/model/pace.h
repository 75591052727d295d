/* The throughput of a client, or of its path to one server, over the run. */
#pragma once

#include "analyzer/model/history.h"

struct traffic;
struct flow;

/* The throughput of a path, in bytes per second, before a span of faults and after it. */
struct pace_change {
    const char *peer; /* NULL for all of the client's servers */
    struct place place;
    size_t fault;
    double before, after;
};

/* Throughput between faults. A zeroed one is ready. */
struct pace {
    size_t spans;  /* how many had started by the last sample */
    bool settled;  /* data has moved since the last of them, so samples count */
    double before; /* bytes per second in the last quiet time that was long enough to tell */
    double bytes, seconds;
};

void pace_add(struct traffic *traffic, struct flow *flow, const struct sample *sample, double ops,
              double bytes);

/* Ends the quiet time that is being measured. */
void pace_close(struct traffic *traffic, struct flow *flow);
