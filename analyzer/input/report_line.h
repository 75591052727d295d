/* The periodic report line of io_demo, and what its command line says of its traffic. */
#pragma once

#include "common/base/text_scan.h"

#define MEBIBYTE 1048576.0

struct report_line {
    uint64_t ops;
    uint64_t least, most; /* operations of the slowest and the busiest connection */
    struct text slowest;  /* the address of a connection that completed nothing, or empty */
    uint64_t active;      /* connections */
    double rate;          /* bytes per second */
    double p50, p99;      /* seconds, or NAN. Stock gives only a mean, which stands in for p50 */
};

/* False if the line is torn or malformed. */
bool report_line_parse(struct text message, struct report_line *report);

struct cadence {
    double interval;       /* -P */
    double patience;       /* the longer of -t and -n: no wait for a peer is silent for longer */
    double retry_interval; /* -y */
    double rate;           /* --rate, or 0 */
    bool validates;        /* -q */
};

#define CADENCE_DEFAULT ((struct cadence){.interval = 1, .patience = 50, .retry_interval = 5})

struct cadence cadence_parse(struct text command);

/* A longer time between two reports means that the process was waiting or stopped. */
static inline double cadence_overdue(double interval)
{
    return 1.5 * interval + 1;
}
