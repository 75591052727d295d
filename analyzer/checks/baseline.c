#include "analyzer/checks/baseline.h"

static const struct metric metrics[] = {
    {.key = "throughput", .label = "throughput", .figure = figure_rate, .more_is_better = true},
    {.key = "p50_ns", .label = "median latency", .figure = figure_nanoseconds},
    {.key = "p99_ns", .label = "p99 latency", .figure = figure_nanoseconds},
    {.key = "median_recovery", .label = "median recovery", .figure = figure_seconds, .noise = 0.25},
    {.key = "max_recovery", .label = "slowest recovery", .figure = figure_seconds, .noise = 0.25},
};

const struct metric *metric_named(const char *key)
{
    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
        if (!strcmp(metrics[i].key, key))
            return &metrics[i];
    }
    return NULL;
}

json_t *baseline_compare(const struct run *run)
{
    if (!run->inputs->baseline)
        return NULL;

    json_t *totals = run_totals(run), *rows = json_array();

    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
        double then =
            field_number(json_object_get(run->inputs->baseline, "totals"), metrics[i].key);
        double now = field_number(totals, metrics[i].key);

        if (isnan(then) || isnan(now))
            continue;

        json_t *row = json_pack("{ss}", "metric", metrics[i].key);

        field_set_number(row, "baseline", then);
        field_set_number(row, "current", now);
        field_set_number(row, "ratio", now / then);
        json_array_append_new(rows, row);
    }
    json_decref(totals);
    return rows;
}
