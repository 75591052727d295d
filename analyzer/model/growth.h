/*
 * Tells a leak from warm-up and noise. It takes one reading of a resource for each cycle (a fault,
 * or a reconnect in a run without faults), and looks for growth that keeps its pace to the end.
 */
#pragma once

#include "common/base/base.h"

#define GROWTH_READINGS 256

/* A zeroed one is empty. In a long run it keeps readings evenly further apart. */
struct growth {
    struct reading {
        uint64_t cycle;
        double value;
    } readings[GROWTH_READINGS];
    size_t count;
    uint64_t stride;
    double last, swing; /* the last value, and the largest fall from one to the next */
};

struct leak {
    double from, to;
    uint64_t cycles;
};

/* Cycles must not go back. Of the values in one cycle, the least counts. */
void growth_add(struct growth *growth, uint64_t cycle, double value);

bool growth_has_enough(const struct growth *growth);

/*
 * Whether it grew steadily: by `least_step` for each cycle, and in all by more than `tolerated` and
 * by more than it swings.
 */
bool growth_find_leak(const struct growth *growth, double tolerated, double least_step,
                      struct leak *leak);
