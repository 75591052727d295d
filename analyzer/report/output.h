/* Writes the files of --out. */
#pragma once

#include "analyzer/model/run.h"

/* Creates the directory, and those above it. */
bool output_prepare(const char *directory, struct error *error);

/* Each file appears whole or not at all, verdict.json last. The run is as for render_html. */
bool output_write(const char *directory, const json_t *verdict, const struct run *run,
                  struct error *error);

/* To --metrics-file, or else among those. */
bool output_write_metrics(const json_t *verdict, const struct run *run, struct error *error);

/* For a run that is followed: report.html and the metrics. What cannot be written is left. */
void output_write_current(const json_t *verdict, const struct run *run);

/* Likewise verdict-so-far.json, in which a FAIL that is still `in_doubt` is none. */
void output_write_so_far(const json_t *verdict, const struct run *run, bool in_doubt);
