#include "analyzer/model/growth.h"

#include <sys/param.h>

#define PARTS 3
/* Points: the first interval, or the time before the first fault or reconnect. */
#define WARM_UP 1

/* The readings along one axis. Each value is the least from there on, so they never fall. */
struct floors {
    struct point {
        double x, floor;
        const struct reading *reading;
    } points[GROWTH_READINGS];
    size_t count;
};

static void thin_out(struct growth *growth)
{
    uint64_t newest = growth->readings[growth->count - 1].number;
    struct reading *kept = growth->readings;

    for (const struct reading *next = kept + 1; next < growth->readings + growth->count; next++) {
        if (4 * (next->number - kept->number) >= MIN(next->number, newest - next->number))
            *++kept = *next;
        else if (next->connections >= kept->connections)
            kept->value = fmin(kept->value, next->value);
    }
    growth->count = (size_t)(kept - growth->readings) + 1;
}

void growth_add(struct growth *growth, struct reading reading)
{
    if (isnan(reading.value))
        return;
    reading.number = 0;
    if (growth->count) {
        const struct reading *last = &growth->readings[growth->count - 1];

        if (reading.connections >= last->connections && last->number >= WARM_UP)
            growth->swing = fmax(growth->swing, last->value - reading.value);
        reading.number = last->number + 1;
    }
    if (growth->count == GROWTH_READINGS)
        thin_out(growth);
    /* Thinning frees nothing only after 10^12 readings. */
    if (growth->count < GROWTH_READINGS)
        growth->readings[growth->count++] = reading;
}

/* A reading with fewer connections than the last is raised by what the others may take. */
static void draw(const struct growth *growth, const struct tolerance *tolerance, enum axis axis,
                 struct floors *floors)
{
    const struct reading *first = growth->readings, *end = first + growth->count;
    struct point *const points_end = floors->points + GROWTH_READINGS, *point = points_end;
    double floor = INFINITY;

    /* A run can end while connections are lost, or closing. */
    if (growth->count > 1 && end[-1].connections < end[-2].connections)
        end--;
    for (const struct reading *reading = end; reading > first;) {
        double lacking =
            fmin(end[-1].connections, tolerance->most_connections) - (--reading)->connections;

        floor = fmin(floor, reading->value + tolerance->each_connection * fmax(0, lacking));
        if (point == points_end || reading->at[axis] < point->x)
            *--point = (struct point){.x = reading->at[axis], .floor = floor, .reading = reading};
    }
    floors->count = (size_t)(points_end - point);
    memmove(floors->points, point, floors->count * sizeof(*point));
}

static double floor_at(const struct floors *floors, double x)
{
    const struct point *point = floors->points, *last = point + floors->count - 1;

    while (point + 1 < last && point[1].x < x)
        point++;
    return point->floor +
           (point[1].floor - point->floor) * (x - point->x) / (point[1].x - point->x);
}

static double pace_between(const struct floors *floors, double from, double to)
{
    return (floor_at(floors, to) - floor_at(floors, from)) / (to - from);
}

/* A pool that is still filling takes a chunk or two at once, which in a short run looks steady. */
static double two_largest_steps(const struct floors *floors, size_t start)
{
    double largest = 0, second = 0;

    for (size_t i = start + 1; i < floors->count; i++) {
        double step = floors->points[i].floor - floors->points[i - 1].floor;

        second = fmax(second, fmin(largest, step));
        largest = fmax(largest, step);
    }
    return largest + second;
}

/* Whether it rises through each part from a point on, and is not the tail of a warm-up. */
static bool keeps_pace(const struct floors *floors, size_t start, double least)
{
    double from = floors->points[start].x, to = floors->points[floors->count - 1].x;
    double pace = pace_between(floors, from, to), part = (to - from) / PARTS;
    double earlier = fmax(floors->points[WARM_UP].x, from - (to - from));

    if (pace < least || (start > WARM_UP && pace < 0.75 * pace_between(floors, earlier, from)))
        return false;
    for (int i = 0; i < PARTS; i++) {
        if (pace_between(floors, from + i * part, from + (i + 1) * part) < pace / 2)
            return false;
    }
    return true;
}

/* False if too little follows that point. */
static bool rise_from(const struct floors *floors, size_t start, const struct tolerance *tolerance,
                      struct rise *rise)
{
    if (start + PARTS >= floors->count)
        return false;

    const struct point *first = &floors->points[start], *last = &floors->points[floors->count - 1];

    rise->from = first->floor;
    rise->to = last->floor;
    rise->new_in_flight = last->reading->most_in_flight - first->reading->most_in_flight;
    for (int axis = 0; axis < AXES; axis++)
        rise->over[axis] = last->reading->at[axis] - first->reading->at[axis];
    return rise->over[AXIS_SECONDS] >= tolerance->seconds;
}

bool growth_overall(const struct growth *growth, const struct tolerance *tolerance,
                    struct rise *rise)
{
    struct floors floors = {0};

    draw(growth, tolerance, AXIS_SECONDS, &floors);
    if (!rise_from(&floors, WARM_UP, tolerance, rise))
        return false;
    rise->unexplained = rise->to - rise->from - 1.5 * growth->swing -
                        tolerance->each_in_flight * rise->new_in_flight;
    return true;
}

static bool find_steady_rise(const struct floors *floors, enum axis axis, double swing,
                             const struct tolerance *tolerance, struct rise *rise)
{
    for (size_t start = WARM_UP; rise_from(floors, start, tolerance, rise); start++) {
        double total = rise->to - rise->from;

        if (total >
                tolerance->total + 1.5 * swing + tolerance->each_in_flight * rise->new_in_flight &&
            total - two_largest_steps(floors, start) > tolerance->total / 2 + swing &&
            keeps_pace(floors, start, tolerance->pace[axis]))
            return true;
    }
    return false;
}

/* Drops the points after which it hardly rose. */
static void drop_plateau(struct floors *floors)
{
    const struct point *points = floors->points;

    if (!floors->count)
        return;

    double top = points[floors->count - 1].floor, level = top - (top - points[0].floor) / 20;

    while (floors->count > 1 && points[floors->count - 2].floor >= level)
        floors->count--;
}

bool growth_find_leak(const struct growth *growth, const struct tolerance *tolerance,
                      struct rise *leak)
{
    struct tolerance for_a_cache = *tolerance;
    struct floors floors = {0};

    for_a_cache.total *= CACHE_FACTOR;
    for (int axis = 0; axis < AXES; axis++) {
        draw(growth, tolerance, axis, &floors);
        if (find_steady_rise(&floors, axis, growth->swing, tolerance, leak))
            return true;
        drop_plateau(&floors);
        if (find_steady_rise(&floors, axis, growth->swing, &for_a_cache, leak))
            return true;
    }
    return !tolerance->has_pool && growth_overall(growth, tolerance, leak) &&
           leak->unexplained > for_a_cache.total;
}
