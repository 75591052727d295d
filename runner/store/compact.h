/*
 * Shortens a long run's records. Each interval becomes a `brief` record, and what that lacks is
 * summed up in a `tally` now and then. Nothing here does I/O.
 */
#pragma once

#include "common/base/bytes.h"
#include "common/records/histogram.h"
#include "common/records/ledger.h"

/* Intervals in a tally: few at first, so that the verdict so far soon has latencies and a ledger.
 */
#define COMPACT_TALLY_FIRST 10
#define COMPACT_TALLY_MOST 300

/* The sums of the intervals since the last tally. A zeroed one is ready. */
struct compactor {
    size_t intervals;
    size_t earlier;            /* in all the tallies before */
    double wall, mono, parked; /* of the last */
    double ops[OP_KINDS], bytes[OP_KINDS];
    struct histogram latency[OP_KINDS];
    struct ledger ledger;
    json_t *failures;
};

/* Takes a line without its newline and the record in it, or NULL. Adds whole lines to `out`. */
void compact_take(struct compactor *compactor, const char *line, const json_t *record,
                  struct bytes *out);

/* Adds the tally, if one is owed. */
void compact_flush(struct compactor *compactor, struct bytes *out);
