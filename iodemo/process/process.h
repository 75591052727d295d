/* The lines and records that tell how a run is going: start, intervals and summary. */
#pragma once

#include "iodemo/connect/worker.h"

/* How operations of one kind were spread over the connections. Start it zeroed. */
struct spread {
    uint64_t min, max, total, bytes;
    const char *slowest;
};

/* Adds a connection's interval to the spreads of writes, reads, and both. */
void report_spread(struct spread spreads[3], const struct tally *tally, const char *peer);

/* "read ... | write ...", which the report lines of both roles have. */
void report_format(char *text, size_t size, const struct spread spreads[3], double seconds);

void report_start(const struct settings *settings);
void report_interval(struct worker *worker);
void report_summary(struct worker *worker, const char *status, int code);

/* What UCX has not returned. */
uint64_t report_parked(const struct worker *worker);
