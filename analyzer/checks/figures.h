/* Numbers as people read them. NAN is shown as "-". */
#pragma once

#include "common/records/ledger.h"

struct figure {
    char text[48];
};

struct figure figure_seconds(double seconds); /* a duration: "1.25 s", "3 h 20 min" */
struct figure figure_latency(double seconds); /* "85 us" */
struct figure figure_nanoseconds(double ns);
struct figure figure_bytes(double bytes);
struct figure figure_rate(double bytes_per_second);
struct figure figure_count(double count); /* "12,345" */
struct figure figure_percent(double share);
struct figure figure_date(double time);                       /* in UTC */
struct figure figure_class(enum op_kind kind, unsigned band); /* "reads up to 4 KiB" */

struct party {
    char text[320];
};

/* A client's connection, or with -1 all those to a server, or with NULL all. */
struct party party_named(const char *peer, int conn);
