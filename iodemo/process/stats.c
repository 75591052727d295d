#include "iodemo/process/stats.h"

#include <sys/param.h>

uint64_t tally_ops(const struct tally *tally)
{
    uint64_t ops = 0;

    for (int kind = 0; kind < OP_KINDS; kind++)
        ops += tally->ops[kind];
    return ops;
}

void tally_advance(struct tally *sum, struct tally *snapshot, const struct tally *now)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        sum->ops[kind] += now->ops[kind] - snapshot->ops[kind];
        sum->bytes[kind] += now->bytes[kind] - snapshot->bytes[kind];
    }
    *snapshot = *now;
}

void stats_fail(struct stats *stats, const char *status, uint64_t count, bool abandoned)
{
    if (!count)
        return;
    if (!stats->failures)
        stats->failures = json_object();
    json_object_set_new(stats->failures, status,
                        json_integer(field_integer(stats->failures, status) + (json_int_t)count));
    stats->failed += count;
    if (abandoned)
        stats->abandoned += count;
}

json_t *stats_to_json(const struct stats *stats, const struct stats *total)
{
    uint64_t in_flight = total->submitted - tally_ops(&total->done) - total->failed;
    json_t *fields = json_object(), *failures = json_object(), *unused;
    const char *status;

    for (int kind = 0; kind < OP_KINDS; kind++) {
        const struct histogram *latency = &stats->latency[kind];

        json_object_set_new(fields, op_kind_names[kind],
                            json_pack("{sI sI so*}", "ops", (json_int_t)stats->done.ops[kind],
                                      "bytes", (json_int_t)stats->done.bytes[kind], "latency",
                                      latency->count ? histogram_to_json(latency) : NULL));
    }
    /* In the order in which the run first met them. Setting NULL sets nothing. */
    json_object_foreach(total->failures, status, unused)
        json_object_set(failures, status, json_object_get(stats->failures, status));
    json_object_update_new(fields, json_pack("{sI so sI sI}", "submitted",
                                             (json_int_t)stats->submitted, "failures", failures,
                                             "abandoned", (json_int_t)stats->abandoned, "in_flight",
                                             (json_int_t)in_flight));
    json_object_set_new(fields, "ledger", ledger_to_json(&stats->ledger));
    return fields;
}

json_t *stats_end_interval(struct stats *interval, struct stats *total)
{
    const char *status;
    json_t *count;

    tally_advance(&total->done, &(struct tally){0}, &interval->done);
    ledger_append(&total->ledger, &interval->ledger);
    total->submitted += interval->submitted;
    total->abandoned += interval->abandoned;
    json_object_foreach(interval->failures, status, count)
        stats_fail(total, status, json_integer_value(count), false);
    for (int kind = 0; kind < OP_KINDS; kind++)
        histogram_merge(&total->latency[kind], &interval->latency[kind]);

    json_t *fields = stats_to_json(interval, total);

    json_decref(interval->failures);
    *interval = (struct stats){0};
    return fields;
}

static void spread_add(struct spread *spread, uint64_t ops, const char *peer)
{
    if (!spread->slowest || ops < spread->min) {
        spread->min = ops;
        spread->slowest = peer;
    }
    spread->max = MAX(spread->max, ops);
    spread->total += ops;
}

void spreads_add(struct spreads *spreads, const struct tally *interval, const char *peer)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        spread_add(&spreads->kinds[kind], interval->ops[kind], peer);
        spreads->kinds[kind].bytes += interval->bytes[kind];
        spreads->all.bytes += interval->bytes[kind];
    }
    spread_add(&spreads->all, tally_ops(interval), peer);
}

void spreads_format(char text[SPREADS_TEXT_SIZE], const struct spreads *spreads, double seconds)
{
    for (int kind = 0; kind < OP_KINDS; kind++) {
        const struct spread *spread = &spreads->kinds[kind];

        text += sprintf(text, "%s %g MBs min:%lu(%s) max:%lu total:%lu | ", op_kind_names[kind],
                        (double)spread->bytes / MIB / seconds, spread->min, spread->slowest,
                        spread->max, spread->total);
    }
}
