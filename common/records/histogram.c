#include "common/records/histogram.h"

#include <sys/param.h>

#include "common/records/fields.h"

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    into->count += from->count;
    into->sum += from->sum;
    into->max = MAX(into->max, from->max);
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
}

static uint64_t bucket_top(unsigned bucket)
{
    unsigned shift = MAX(bucket >> HISTOGRAM_SUB_BITS, 1) - 1;

    return ((uint64_t)(bucket - (shift << HISTOGRAM_SUB_BITS) + 1) << shift) - 1;
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
    double rank = fmax(1, ceil((double)histogram->count * percent / 100 - 1e-9));
    uint64_t seen = 0;

    for (unsigned i = 0; i < HISTOGRAM_BUCKETS - 1; i++) {
        seen += histogram->buckets[i];
        if ((double)seen >= rank)
            return MIN(bucket_top(i), histogram->max);
    }
    return histogram->max;
}

json_t *histogram_to_json(const struct histogram *histogram)
{
    json_t *buckets = json_array();

    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (histogram->buckets[i]) {
            json_array_append_new(buckets, json_integer(i));
            json_array_append_new(buckets, json_integer((json_int_t)histogram->buckets[i]));
        }
    }
    return json_pack(
        "{sI sI sI sI sI so}", "p50_ns", (json_int_t)histogram_percentile(histogram, 50), "p99_ns",
        (json_int_t)histogram_percentile(histogram, 99), "p999_ns",
        (json_int_t)histogram_percentile(histogram, 99.9), "max_ns", (json_int_t)histogram->max,
        "sum_ns", (json_int_t)histogram->sum, "buckets", buckets);
}

bool histogram_merge_json(struct histogram *into, const json_t *latency)
{
    const json_t *buckets = json_object_get(latency, "buckets");
    json_int_t max = field_integer(latency, "max_ns");
    json_int_t sum = field_integer(latency, "sum_ns");
    size_t size = json_array_size(buckets);

    if (!json_is_array(buckets) || size % 2 || max < 0 || sum < 0)
        return false;
    for (size_t i = 0; i < size; i++) {
        const json_t *item = json_array_get(buckets, i);
        json_int_t value = json_integer_value(item);

        if (!json_is_integer(item) || value < 0 || (i % 2 == 0 && value >= HISTOGRAM_BUCKETS))
            return false;
    }
    for (size_t i = 0; i < size; i += 2) {
        uint64_t count = json_integer_value(json_array_get(buckets, i + 1));

        into->buckets[json_integer_value(json_array_get(buckets, i))] += count;
        into->count += count;
    }
    into->sum += sum;
    into->max = MAX(into->max, (uint64_t)max);
    return true;
}
