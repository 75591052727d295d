/*
 * Tells a leak from warm-up and noise. It takes readings of one resource, and looks for growth that
 * began at any of them and keeps its pace to the last. What is given back later was no leak.
 */
#pragma once

#include "common/base/base.h"

#define GROWTH_READINGS 256

/* Growth that ends is a cache that has filled, unless it is this many times what is tolerated. */
#define CACHE_FACTOR 64

/* What a leak may keep pace with. */
enum axis {
    AXIS_SECONDS,
    AXIS_OPERATIONS,
    AXIS_RECONNECTS,
    AXIS_FAULTS,
    AXES,
};

struct reading {
    double at[AXES]; /* none of these may go back */
    double value;
    double connections;
    double most_in_flight; /* operations at one time, so far */
    uint64_t number;       /* growth_add sets it */
};

/* A zeroed one is empty. A long run keeps fewer readings the further they are from both its ends.
 */
struct growth {
    struct reading readings[GROWTH_READINGS];
    size_t count;
    double swing; /* the largest fall from one to the next that no lost connection explains */
};

/* How much growth is no leak. */
struct tolerance {
    double total;
    double seconds;          /* growth for less long */
    double pace[AXES];       /* or slower than this */
    double each_connection;  /* what a new connection may take */
    double each_in_flight;   /* and what pools may, for each operation of a new peak */
    double most_connections; /* that can be in use at one time */
    bool has_pool;           /* the readings include buffers, which come and go with the load */
};

struct rise {
    double from, to;
    double over[AXES];
    double new_in_flight; /* by how much their peak rose meanwhile */
    double unexplained;   /* from growth_overall: the part that is neither noise nor such a peak */
};

void growth_add(struct growth *growth, struct reading reading);

/* From the end of warm-up to the last reading. False if that is too short to show a leak. */
bool growth_overall(const struct growth *growth, const struct tolerance *tolerance,
                    struct rise *rise);

bool growth_find_leak(const struct growth *growth, const struct tolerance *tolerance,
                      struct rise *leak);
