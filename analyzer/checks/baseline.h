/* A run's totals beside those of an earlier verdict. */
#pragma once

#include "analyzer/checks/figures.h"
#include "analyzer/model/run.h"

struct metric {
    const char *key; /* in a verdict's totals */
    const char *label;
    struct figure (*figure)(double value);
    bool more_is_better;
    double noise; /* a difference that means nothing, however large a share it is */
};

/* NULL if there is none. */
const struct metric *metric_named(const char *key);

/* The verdict's "baseline" array, with a row for each metric that both have; NULL without one. */
json_t *baseline_compare(const struct run *run);

/* Whether the baseline ran another workload, so that it has no rows; if so, says how it differs. */
bool baseline_differs(const struct run *run, struct error *difference);
