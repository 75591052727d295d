/* What an interface and its RDMA ports show around a fault. For a process there is nothing. */
#pragma once

#include "injector/faults/gids.h"

struct measurement {
    struct target *target; /* NULL for a fault that was not started here */
    json_t *record;        /* gets the fields that docs/records.md lists */
    json_t *counters;
    struct gid_snapshot gids;
    bool confirmed;
};

/* Starts to collect the events of its ports, and to count the traffic before its first fault. */
void measure_watch(struct target *target);

/* In this order: just before the fault, when it shows, just before its undo, and at its end. */
void measure_start(struct measurement *measurement, struct target *target, json_t *record);
void measure_confirmed(struct measurement *measurement);
void measure_reverting(struct measurement *measurement);
void measure_finish(struct measurement *measurement);

/* Whether the ports have their GIDs again, wherever. The error names one that is missing. */
bool measure_has_gids(const struct measurement *measurement, struct error *error);

/* Whether the ports have announced their return. */
bool measure_has_settled(const struct measurement *measurement);
