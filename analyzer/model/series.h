/* A process's figures over time, for charts, in fixed memory: buckets widen as the run goes on. */
#pragma once

#include "analyzer/input/event.h"

#define SERIES_BUCKETS 512

/* The latencies and the resources are the largest in the bucket, and 0 if not known. */
struct bucket {
    float bytes, seconds;
    float p50, p99, rss, fds;
};

/* A zeroed series is empty. Bucket i starts at (first + i) * width. */
struct series {
    double width;
    int64_t first;
    size_t count;
    struct bucket buckets[SERIES_BUCKETS];
};

/* What lies before the first sample is left out. */
void series_add(struct series *series, const struct sample *sample);

/* The buckets that overlap a time, as one. Its seconds are 0 if there is no data for it. */
struct bucket series_between(const struct series *series, double from, double to);
