#include "analyzer/report/worst.h"

static int by_index(const void *left, const void *right)
{
    return *(const size_t *)left < *(const size_t *)right ? -1 : 1;
}

static int by_harm(const void *left, const void *right, void *harms)
{
    double a = ((const double *)harms)[*(const size_t *)left];
    double b = ((const double *)harms)[*(const size_t *)right];

    if (a != b)
        return a > b ? -1 : 1;
    return by_index(left, right);
}

size_t *worst_pick(const double harms[], size_t count, size_t most)
{
    size_t *picks = xcalloc(count, sizeof(*picks));

    for (size_t i = 0; i < count; i++)
        picks[i] = i;
    if (count > most) {
        qsort_r(picks, count, sizeof(*picks), by_harm, (void *)harms);
        qsort(picks, most, sizeof(*picks), by_index);
    }
    return picks;
}
