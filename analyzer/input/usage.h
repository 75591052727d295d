/* What an interval record says of the process's share of its host. Only records have it. */
#pragma once

#include "common/records/brief.h"

/* A zeroed one tells nothing. */
struct usage {
    bool has_cpu, has_buffers; /* older records have neither */
    double cpu;                /* seconds for which it ran */
    double cpu_wait;           /* and for which it was ready to, and had no core */
    double buffers;            /* the resident bytes that are io_demo's own payload buffers */
    double in_flight;          /* operations */
    double connections;        /* that are up */
};

struct usage usage_of(const struct brief *brief);
