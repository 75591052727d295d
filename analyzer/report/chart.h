/* The charts of report.html, as inline SVG. Their size does not depend on the run's length. */
#pragma once

#include "analyzer/model/run.h"

enum chart {
    CHART_THROUGHPUT,
    CHART_LATENCY,
    CHART_MEMORY,
    CHART_DESCRIPTORS,
};

/* Draws nothing if the run has no data for it. */
void chart_draw(FILE *out, const json_t *verdict, const struct run *run, enum chart chart);
