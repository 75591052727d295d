/*
 * A process's counters. They only grow, and an interval is the difference from a snapshot. At every
 * moment submitted = succeeded + failed + in flight.
 */
#pragma once

#include "common/records/histogram.h"

/* Of operations that succeeded. The index is whether they were reads. */
struct tally {
    uint64_t ops[2], bytes[2];
};

struct counters {
    struct tally done;
    uint64_t submitted, failed, abandoned;
    json_t *failures; /* status: count */
};

struct stats {
    struct counters total, reported;
    struct histogram latency[2];         /* since the last interval */
    struct histogram earlier_latency[2]; /* before that */
};

void stats_init(struct stats *stats);
void stats_free(struct stats *stats);

static inline void tally_add(struct tally *tally, bool is_read, uint64_t size)
{
    tally->ops[is_read]++;
    tally->bytes[is_read] += size;
}

static inline uint64_t tally_ops(const struct tally *tally)
{
    return tally->ops[0] + tally->ops[1];
}

/* What was added since the snapshot, which then moves up to now. */
struct tally tally_advance(struct tally *snapshot, const struct tally *now);

static inline uint64_t stats_in_flight(const struct stats *stats)
{
    return stats->total.submitted - tally_ops(&stats->total.done) - stats->total.failed;
}

void stats_fail(struct stats *stats, const char *status, uint64_t count, bool abandoned);

/* These return a record's counters. The first also starts the next interval. */
json_t *stats_end_interval(struct stats *stats);
json_t *stats_summary(const struct stats *stats);
