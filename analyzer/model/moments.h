/* Times in order, of which those that lie close together are kept as one. */
#pragma once

#include "common/base/base.h"

/* A zeroed list is empty. The owner frees `times`. */
struct moments {
    double *times;
    size_t count, capacity;
};

void moments_add(struct moments *moments, double time);

/* Whether one of them lies between two times. */
bool moments_between(const struct moments *moments, double from, double to);

/* How many items are not after that time. Each begins with a time, by which they are sorted. */
size_t times_until(const void *items, size_t size, size_t count, double time);
