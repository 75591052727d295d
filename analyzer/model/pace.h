/*
 * The speed of a client, or of its path to one server, over the run. Time under a fault or in an
 * outage is no sample, and what a client does beyond its --rate, to catch up, is not speed.
 */
#pragma once

#include "analyzer/model/history.h"
#include "analyzer/model/spells.h"

#define PACE_SPELLS 48

struct traffic;
struct flow;

/* The throughput of a path, in bytes per second, before a span of faults and after it. */
struct pace_change {
    const char *peer; /* NULL for all of the client's servers */
    struct place place;
    size_t fault;
    double before, after;
    double kept; /* the share of its speed that is left, allowing for chance in the sizes */
};

/* A zeroed one is ready. */
struct pace {
    struct spell spells[PACE_SPELLS]; /* all samples, with their operations and bytes */
    size_t count;
    double idle;  /* seconds without a completion since the last of them */
    bool late;    /* the last report was */
    bool out;     /* a connection is not back from the last fault */
    bool begun;   /* data has moved */
    bool settled; /* and has since the last fault or outage, so samples count */

    size_t spans;        /* how many had started by the last sample */
    struct spell quiet;  /* the samples since the last of them */
    struct spell before; /* the last such time that was long enough to tell */
};

/* Takes an interval of the whole client, and the flow's part in it. */
void pace_add(struct traffic *traffic, struct flow *flow, const struct sample *sample, double ops,
              double bytes);

/* Ends the quiet time that is being measured. */
void pace_close(struct traffic *traffic, struct flow *flow);
