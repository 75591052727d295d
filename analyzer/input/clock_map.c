#include "analyzer/input/clock_map.h"

#define SPANS_MAX 4096
/* A time may be taken a little before the one that is written ahead of it. */
#define DISORDER 0.05

void clock_map_add(struct clock_map *map, double wall, double time, double least_step)
{
    if (map->count && fabs(wall - time - map->spans[map->count - 1].offset) < least_step) {
        map->spans[map->count - 1].until = fmax(map->spans[map->count - 1].until, time);
    } else if (map->count < SPANS_MAX) {
        map->spans = xreallocarray(map->spans, map->count + 1, sizeof(*map->spans));
        map->spans[map->count++] =
            (struct clock_span){.offset = wall - time, .from = time, .until = time};
    }
}

void clock_map_shift(struct clock_map *map, double seconds)
{
    for (size_t i = 0; i < map->count; i++) {
        map->spans[i].offset -= seconds;
        map->spans[i].from += seconds;
        map->spans[i].until += seconds;
    }
}

static double distance(double time, double from, double until)
{
    return fmax(0, fmax(from - time, time - until));
}

/* By how many seconds a reading is impossible in that span; a little, if it is only unlikely. */
static double misfit(const struct clock_map *map, size_t index, double wall, double after)
{
    const struct clock_span *span = &map->spans[index];
    double earliest = index ? span[-1].until : -INFINITY;
    double latest = index + 1 < map->count ? span[1].from : INFINITY;
    double time = wall - span->offset;
    /* A file that passes into a span does so near the first moment that is known of it. */
    double until = index && !(after >= span->from) ? span->from : span->until;

    return distance(time, earliest, latest) + distance(time, after - DISORDER, INFINITY) +
           distance(time, span->from, until) / 1000;
}

double clock_map_offset(const struct clock_map *map, double wall, double after)
{
    double least = INFINITY;
    size_t best = 0;

    for (size_t i = 0; map->count > 1 && i < map->count && least > 0; i++) {
        double seconds = misfit(map, i, wall, after);

        if (seconds < least) {
            least = seconds;
            best = i;
        }
    }
    return map->spans[best].offset;
}

bool clock_map_has(const struct clock_map *map, double wall, double time, double least_step)
{
    for (size_t i = 0; i < map->count; i++) {
        if (fabs(wall - time - map->spans[i].offset) < least_step)
            return true;
    }
    return false;
}

struct clock_map clock_map_copy(const struct clock_map *map)
{
    struct clock_map copy = {.spans = xcalloc(map->count, sizeof(*map->spans)),
                             .count = map->count};

    for (size_t i = 0; i < map->count; i++)
        copy.spans[i] = map->spans[i];
    return copy;
}

void clock_map_free(struct clock_map *map)
{
    free(map->spans);
    *map = (struct clock_map){0};
}
