#include "analyzer/model/series.h"

#define FIRST_WIDTH 0.0625

static float larger(float known, float other)
{
    return other > known ? other : known;
}

static void merge(struct bucket *into, const struct bucket *from, float share)
{
    into->bytes += from->bytes * share;
    into->seconds += from->seconds * share;
    into->p50 = larger(into->p50, from->p50);
    into->p99 = larger(into->p99, from->p99);
    into->rss = larger(into->rss, from->rss);
    into->fds = larger(into->fds, from->fds);
}

static void widen(struct series *series)
{
    size_t odd = series->first & 1;

    for (size_t i = 0; i < series->count; i++) {
        struct bucket old = series->buckets[i];

        series->buckets[i] = (struct bucket){0};
        merge(&series->buckets[(i + odd) / 2], &old, 1);
    }
    series->count = (series->count + odd + 1) / 2;
    series->first = (series->first - (int64_t)odd) / 2;
    series->width *= 2;
}

/* In buckets from the first one's start. */
static double position(const struct series *series, double time)
{
    double at = time / series->width - (double)series->first;

    return at > 0 ? at : 0;
}

void series_add(struct series *series, const struct sample *sample)
{
    if (!(sample->to > sample->from))
        return;
    if (!series->width) {
        series->width = FIRST_WIDTH;
        series->first = (int64_t)floor(sample->from / FIRST_WIDTH);
    }
    while (position(series, sample->to) >= SERIES_BUCKETS)
        widen(series);

    double from = position(series, sample->from), to = position(series, sample->to);
    struct bucket whole = {.bytes = (float)sample->bytes,
                           .seconds = (float)(sample->to - sample->from),
                           .p50 = (float)sample->p50,
                           .p99 = (float)sample->p99,
                           .rss = (float)sample->rss,
                           .fds = (float)sample->fds};

    for (size_t i = (size_t)from; (double)i < to && from < to; i++) {
        double overlap = fmin(to, (double)i + 1) - fmax(from, (double)i);

        merge(&series->buckets[i], &whole, (float)(overlap / (to - from)));
        if (i >= series->count)
            series->count = i + 1;
    }
}

struct bucket series_between(const struct series *series, double from, double to)
{
    struct bucket sum = {0};

    if (!series->width)
        return sum;
    from = position(series, from);
    to = fmin(position(series, to), (double)series->count);
    for (size_t i = (size_t)fmin(from, to); (double)i < to && from < to; i++)
        merge(&sum, &series->buckets[i], (float)(fmin(to, (double)i + 1) - fmax(from, (double)i)));
    return sum;
}
