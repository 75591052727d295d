/*
 * The bytes and packets that cross a fault's target before it and under it: the record's "traffic".
 * For a bond that loses some of its members, it is what crossed those.
 */
#pragma once

#include "injector/undo/target.h"

/* Samples an interface and its members. A process has no samples. */
void traffic_sample(struct target *target, enum traffic_moment moment);

/* Writes "members", the bond's members that have lost their link, and "traffic" up to `latest`. */
void traffic_record(const struct target *target, enum traffic_moment latest, json_t *record);
