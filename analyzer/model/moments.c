#include "analyzer/model/moments.h"

#define MOMENT 0.25

void moments_add(struct moments *moments, double time)
{
    if (isnan(time) || (moments->count && time < moments->times[moments->count - 1] + MOMENT))
        return;
    if (moments->count == moments->capacity) {
        moments->capacity = 2 * moments->capacity + 16;
        moments->times = xreallocarray(moments->times, moments->capacity, sizeof(time));
    }
    moments->times[moments->count++] = time;
}

bool moments_between(const struct moments *moments, double from, double to)
{
    size_t count = times_until(moments->times, sizeof(to), moments->count, to);

    return count && !(moments->times[count - 1] + MOMENT < from);
}

size_t times_until(const void *items, size_t size, size_t count, double time)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;

        if (*(const double *)((const char *)items + middle * size) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
