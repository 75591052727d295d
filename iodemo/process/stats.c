#include "iodemo/process/stats.h"

void stats_init(struct stats *stats)
{
    *stats = (struct stats){.total.failures = json_object(), .reported.failures = json_object()};
}

void stats_free(struct stats *stats)
{
    json_decref(stats->total.failures);
    json_decref(stats->reported.failures);
}

struct tally tally_advance(struct tally *snapshot, const struct tally *now)
{
    struct tally added;

    for (int i = 0; i < 2; i++) {
        added.ops[i] = now->ops[i] - snapshot->ops[i];
        added.bytes[i] = now->bytes[i] - snapshot->bytes[i];
    }
    *snapshot = *now;
    return added;
}

void stats_fail(struct stats *stats, const char *status, uint64_t count, bool abandoned)
{
    json_int_t before = json_integer_value(json_object_get(stats->total.failures, status));

    if (!count)
        return;
    json_object_set_new(stats->total.failures, status, json_integer(before + (json_int_t)count));
    stats->total.failed += count;
    stats->total.abandoned += abandoned ? count : 0;
}

static json_t *to_json(const struct stats *stats, struct counters since,
                       const struct histogram latency[2])
{
    struct tally done = tally_advance(&since.done, &stats->total.done);
    json_t *fields = json_object(), *failures = json_object(), *count;
    const char *status;

    for (int is_read = 1; is_read >= 0; is_read--)
        json_object_set_new(
            fields, is_read ? "read" : "write",
            json_pack("{sI sI so*}", "ops", (json_int_t)done.ops[is_read], "bytes",
                      (json_int_t)done.bytes[is_read], "latency",
                      latency[is_read].count ? histogram_to_json(&latency[is_read]) : NULL));
    json_object_foreach(stats->total.failures, status, count) {
        json_int_t added =
            json_integer_value(count) - json_integer_value(json_object_get(since.failures, status));

        if (added)
            json_object_set_new(failures, status, json_integer(added));
    }
    json_object_update_new(fields, json_pack("{sI so sI sI}", "submitted",
                                             (json_int_t)(stats->total.submitted - since.submitted),
                                             "failures", failures, "abandoned",
                                             (json_int_t)(stats->total.abandoned - since.abandoned),
                                             "in_flight", (json_int_t)stats_in_flight(stats)));
    return fields;
}

json_t *stats_end_interval(struct stats *stats)
{
    json_t *fields = to_json(stats, stats->reported, stats->latency);

    json_decref(stats->reported.failures);
    stats->reported = stats->total;
    stats->reported.failures = json_copy(stats->total.failures);
    for (int i = 0; i < 2; i++) {
        histogram_merge(&stats->earlier_latency[i], &stats->latency[i]);
        stats->latency[i] = (struct histogram){0};
    }
    return fields;
}

json_t *stats_summary(const struct stats *stats)
{
    struct histogram latency[2] = {stats->earlier_latency[0], stats->earlier_latency[1]};

    for (int i = 0; i < 2; i++)
        histogram_merge(&latency[i], &stats->latency[i]);
    return to_json(stats, (struct counters){0}, latency);
}
