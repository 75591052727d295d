/*
 * How a wall clock, which may step, stood to the run's clock, which does not. A wall time less its
 * offset is a time of the run.
 */
#pragma once

#include "common/base/base.h"

/* The offset is known to have held from one time of the run until another. */
struct clock_span {
    double offset;
    double from, until;
};

/* A zeroed one knows nothing. The clock stepped somewhere between each span and the next. */
struct clock_map {
    struct clock_span *spans;
    size_t count;
};

/* Takes moments in order. An offset that changes by less than `least_step` stays as it was. */
void clock_map_add(struct clock_map *map, double wall, double time, double least_step);

/* Makes each moment later on the run's clock. */
void clock_map_shift(struct clock_map *map, double seconds);

/*
 * The offset of a wall time, in a map that is not empty. After a step back some wall times come
 * twice, so `after` gives the time of the run that this one follows, or NAN.
 */
double clock_map_offset(const struct clock_map *map, double wall, double after);

/* Whether that wall time can be that time of the run. */
bool clock_map_has(const struct clock_map *map, double wall, double time, double least_step);

struct clock_map clock_map_copy(const struct clock_map *map);
void clock_map_free(struct clock_map *map);
