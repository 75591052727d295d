#include "analyzer/checks/baseline.h"

#include "analyzer/checks/figures.h"
#include "common/records/fields.h"

static const struct metric {
    const char *key;
    bool more_is_better;
    double noise; /* a difference that means nothing, however large a share it is */
} metrics[] = {
    {"throughput", true},          {"p50_ns"}, {"p99_ns"}, {"median_recovery", false, 0.25},
    {"max_recovery", false, 0.25},
};

json_t *baseline_compare(struct run *run, const json_t *totals, const json_t *baseline)
{
    double limit = run->settings->max_regression;
    json_t *rows = json_array();

    for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics); metric++) {
        double then = field_number(json_object_get(baseline, "totals"), metric->key);
        double now = field_number(totals, metric->key);
        double worse = metric->more_is_better ? then - now : now - then;

        if (isnan(worse))
            continue;

        json_t *row = json_pack("{ss}", "metric", metric->key);

        field_set_number(row, "baseline", then);
        field_set_number(row, "current", now);
        field_set_number(row, "ratio", now / then);
        json_array_append_new(rows, row);
        if (worse > metric->noise && worse > limit * then) {
            char *message =
                xasprintf("%s is %s, and the baseline's is %s (limit: %g%% worse)",
                          metric_label(metric->key), figure_metric(metric->key, now).text,
                          figure_metric(metric->key, then).text, 100 * limit);

            findings_add_text(&run->findings, CHECK_BASELINE, NOWHERE, "", message);
            free(message);
        }
    }
    if (!json_array_size(rows) && !isnan(limit))
        findings_add(&run->findings, CHECK_UNMEASURED, NOWHERE,
                     "--max-regression could not be checked: the baseline has no figure in common "
                     "with this run");
    else if (!json_array_size(rows))
        strlist_add(&run->notes, "The baseline has no figure in common with this run.");
    return rows;
}
