/* Writes the files of --out. */
#pragma once

#include "analyzer/model/run.h"

/* Creates the directory, and those above it. */
bool output_prepare(const char *directory, struct error *error);

/* Each file appears whole or not at all, verdict.json last. The run is as for render_html. */
bool output_write(const char *directory, const json_t *verdict, const struct run *run,
                  struct error *error);
