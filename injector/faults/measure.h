/* What an interface and its RDMA ports show around a fault. For a process there is nothing. */
#pragma once

#include "injector/undo/target.h"

struct measurement {
    struct target *target; /* NULL makes every call do nothing */
    json_t *record;        /* gets the fields that docs/records.md lists */
    json_t *counters, *gids;
    struct traffic_sample confirmed;
};

/* Starts to collect the events of its ports, and to count the traffic before its first fault. */
void measure_watch(struct target *target);

/* In this order: just before the fault, when it shows, just before its undo, and at its end. */
void measure_start(struct measurement *measurement, struct target *target, json_t *record);
void measure_confirmed(struct measurement *measurement);
void measure_reverting(struct measurement *measurement);
void measure_finish(struct measurement *measurement);

/* Whether the ports have also announced their return, and have all their GIDs again. */
bool measure_has_settled(const struct measurement *measurement);
