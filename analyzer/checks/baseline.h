/* Compares a run's totals with those of an earlier verdict. */
#pragma once

#include "analyzer/model/run.h"

/* Returns the verdict's "baseline" array. What got too much worse becomes a finding. */
json_t *baseline_compare(struct run *run, const json_t *totals, const json_t *baseline);
