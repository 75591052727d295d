/* Which operations a client runs, and when: a function of the settings and the seed alone. */
#pragma once

#include "common/records/vocabulary.h"

#define WORKLOAD_MAX_RANGES 64
#define WORKLOAD_MAX_SIZE (UINT64_C(1) << 40)

struct size_range {
    uint64_t min, max;
    bool logarithmic;
    double weight_so_far; /* of this range and those before it */
};

struct size_mix {
    struct size_range ranges[WORKLOAD_MAX_RANGES];
    size_t count;
    uint64_t max;
};

enum arrival {
    ARRIVAL_FIXED,
    ARRIVAL_POISSON,
};

struct workload_spec {
    struct size_mix sizes;
    double shares[OP_KINDS]; /* they add up to 1 */
    double rate;             /* operations a second; 0 is as fast as the window allows */
    int arrival;
};

struct workload {
    const struct workload_spec *spec;
    uint64_t random, arrival_random; /* apart, so that a rate does not change the operations */
};

struct operation {
    uint64_t size;
    enum op_kind kind;
};

/* Option parsers, for -d into a struct size_mix and -o into the shares. */
bool workload_parse_sizes(const char *text, void *field, struct error *error);
bool workload_parse_operations(const char *text, void *field, struct error *error);

struct workload workload_start(const struct workload_spec *spec, uint64_t seed);
struct operation workload_next(struct workload *workload);

/* Nanoseconds from one intended start to the next. The spec must have a rate. */
double workload_gap(struct workload *workload);
