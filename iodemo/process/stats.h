/*
 * The counters of an interval, or of several. A zeroed one is empty. Over a run, at every moment,
 * submitted = succeeded + failed + in flight.
 */
#pragma once

#include "common/records/histogram.h"
#include "common/records/ledger.h"

#define MIB 1048576.0
#define SPREADS_TEXT_SIZE (256 * OP_KINDS)

/* Of operations that succeeded. */
struct tally {
    uint64_t ops[OP_KINDS], bytes[OP_KINDS];
};

struct stats {
    struct tally done;
    uint64_t submitted, failed, abandoned;
    struct ledger ledger;
    json_t *failures; /* status: count */
    struct histogram latency[OP_KINDS];
};

/* How an interval's operations were spread over the connections. Start it zeroed. */
struct spreads {
    struct spread {
        uint64_t min, max, total, bytes;
        const char *slowest;
    } kinds[OP_KINDS], all;
};

static inline void tally_add(struct tally *tally, enum op_kind kind, uint64_t size)
{
    tally->ops[kind]++;
    tally->bytes[kind] += size;
}

uint64_t tally_ops(const struct tally *tally);

/* Adds to the sum what `now` has gained on the snapshot, which then moves up to it. */
void tally_advance(struct tally *sum, struct tally *snapshot, const struct tally *now);

void stats_fail(struct stats *stats, const char *status, uint64_t count, bool abandoned);

/* A record's counters. The total is that of the run, and includes `stats`. */
json_t *stats_to_json(const struct stats *stats, const struct stats *total);

/* Moves an interval's counters into the total, and returns them as stats_to_json does. */
json_t *stats_end_interval(struct stats *interval, struct stats *total);

void spreads_add(struct spreads *spreads, const struct tally *interval, const char *peer);

/* "read ... | write ... | ", as in the report lines of both roles. */
void spreads_format(char text[SPREADS_TEXT_SIZE], const struct spreads *spreads, double seconds);
