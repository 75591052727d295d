/* Times in order, of which those that lie close together are kept as one. */
#pragma once

#include "common/base/base.h"

/* A zeroed list is empty. The owner frees `times`. */
struct moments {
    double *times;
    size_t count, capacity;
};

void moments_add(struct moments *moments, double time);
void moments_merge(struct moments *into, const struct moments *from);

/* Whether one of them lies between two times. */
bool moments_between(const struct moments *moments, double from, double to);

/* Of `count` items that lie `size` apart, in order of the time that `first` points at. */
size_t times_until(const double *first, size_t size, size_t count, double time);
