#include "analyzer/model/growth.h"

#define PARTS 3

void growth_add(struct growth *growth, uint64_t cycle, double value)
{
    struct reading *readings = growth->readings;

    if (isnan(value))
        return;
    growth->swing = fmax(growth->swing, growth->last - value);
    growth->last = value;
    if (growth->count &&
        readings[growth->count - 1].cycle >> growth->stride == cycle >> growth->stride) {
        readings[growth->count - 1].value = fmin(readings[growth->count - 1].value, value);
        return;
    }
    if (growth->count == GROWTH_READINGS) {
        growth->count /= 2;
        if (growth->stride < 63)
            growth->stride++;
        for (size_t i = 0; i < growth->count; i++)
            readings[i] = readings[2 * i + 1];
    }
    readings[growth->count++] = (struct reading){.cycle = cycle, .value = value};
}

/* The least value from a reading on. What is given back later was no leak. */
static double floor_from(const struct growth *growth, size_t index)
{
    double least = INFINITY;

    for (; index < growth->count; index++)
        least = fmin(least, growth->readings[index].value);
    return least;
}

/* A pool that is still filling takes a slab or two at once, which in a short run looks steady. */
static double two_largest_rises(const struct growth *growth)
{
    double largest = 0, second = 0;

    for (size_t i = 2; i < growth->count; i++) {
        double rise = floor_from(growth, i) - floor_from(growth, i - 1);

        second = fmax(second, fmin(largest, rise));
        largest = fmax(largest, rise);
    }
    return largest + second;
}

bool growth_has_enough(const struct growth *growth)
{
    /* The first cycle is warm-up: it sets up what reconnecting needs. */
    return growth->count >= PARTS + 2;
}

bool growth_find_leak(const struct growth *growth, double tolerated, double least_step,
                      struct leak *leak)
{
    if (!growth_has_enough(growth))
        return false;

    size_t steps = growth->count - 2;
    const struct reading *first = &growth->readings[1], *last = first + steps;
    struct leak found = {
        .from = floor_from(growth, 1), .to = last->value, .cycles = last->cycle - first->cycle};
    double total = found.to - found.from;

    if (total <= fmax(tolerated, 1.5 * growth->swing) || total < least_step * (double)found.cycles)
        return false;
    if (total - two_largest_rises(growth) <= tolerated / 2)
        return false;
    for (size_t part = 0; part < PARTS; part++) {
        size_t from = 1 + steps * part / PARTS, to = 1 + steps * (part + 1) / PARTS;
        double fair_share = total * (double)(to - from) / (double)steps;

        if (floor_from(growth, to) - floor_from(growth, from) < fair_share / 3)
            return false;
    }
    *leak = found;
    return true;
}
