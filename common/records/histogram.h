/*
 * A log-linear histogram of nanoseconds: 32 buckets to each power of two, so a percentile is at
 * most 3.2% above the true value. A zeroed histogram is empty. Merging loses nothing.
 */
#pragma once

#include <jansson.h>

#include "common/base/base.h"

#define HISTOGRAM_SUB_BITS 5
#define HISTOGRAM_TOP_BIT 44 /* from 2^44 ns, almost 5 hours, values share the last bucket */
#define HISTOGRAM_BUCKETS ((HISTOGRAM_TOP_BIT - HISTOGRAM_SUB_BITS + 1) << HISTOGRAM_SUB_BITS)

struct histogram {
    uint64_t count, sum, max;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

static inline unsigned histogram_bucket(uint64_t ns)
{
    if (ns >> HISTOGRAM_TOP_BIT)
        return HISTOGRAM_BUCKETS - 1;

    unsigned shift = 63 - __builtin_clzll(ns | 1 << HISTOGRAM_SUB_BITS) - HISTOGRAM_SUB_BITS;

    return (shift << HISTOGRAM_SUB_BITS) + (unsigned)(ns >> shift);
}

static inline void histogram_add(struct histogram *histogram, uint64_t ns)
{
    histogram->count++;
    histogram->sum += ns;
    histogram->buckets[histogram_bucket(ns)]++;
    if (ns > histogram->max)
        histogram->max = ns;
}

void histogram_merge(struct histogram *into, const struct histogram *from);

/* The value that `percent` of the samples do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);

/* The "latency" object of docs/records.md. */
json_t *histogram_to_json(const struct histogram *histogram);

/* Adds such an object to a histogram. Returns false, and adds nothing, if it is malformed. */
bool histogram_merge_json(struct histogram *into, const json_t *latency);
