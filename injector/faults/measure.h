/* What an interface and its RDMA ports show around a fault. For a process there is nothing. */
#pragma once

#include "injector/undo/target.h"

struct evidence {
    struct target *target; /* NULL makes every call do nothing */
    json_t *record;        /* gets the fields that docs/records.md lists */
    json_t *counters, *gids;
    struct traffic_sample confirmed;
};

/* Starts the time over which the next fault's "before" is counted. */
void evidence_mark_quiet(struct target *target);

/* In this order: just before the fault, when it shows, just before its undo, and at its end. */
void evidence_start(struct evidence *evidence, struct target *target, json_t *record);
void evidence_confirmed(struct evidence *evidence);
void evidence_reverting(struct evidence *evidence);
void evidence_finish(struct evidence *evidence);

/* Whether the ports have also announced their return, and have all their GIDs again. */
bool evidence_has_settled(const struct evidence *evidence);
