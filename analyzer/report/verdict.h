/* verdict.json (docs/analyzer.md). Every report is drawn from it. */
#pragma once

#include "analyzer/checks/checks.h"

#define VERDICT_VERSION 1
#define VERDICT_RUNNING "running" /* in place of "pass", in a run that is followed */
#define VERDICT_FAULTS_HELD 500

/*
 * The findings are sorted, and the first gives the verdict. Of more than VERDICT_FAULTS_HELD faults
 * it holds only the worst, which is all that a report shows.
 */
json_t *verdict_build(const struct run *run, const struct findings *findings, char *const argv[]);

/* Writes it with every fault. The run is NULL for a combined verdict. */
void verdict_dump(FILE *out, const json_t *verdict, const struct run *run);

/* Reads one that was written earlier. NULL on failure. */
json_t *verdict_load(const char *path, struct error *error);

/* One verdict over those in several directories, with links relative to `out` if that is set. */
json_t *verdict_combine(const struct strlist *directories, const char *out);

/* Sets "verdict" and "exit". */
void verdict_set(json_t *verdict, enum exit_code code);

enum exit_code verdict_exit(const json_t *verdict);
