/* verdict.json (docs/analyzer.md). Every report is drawn from it. */
#pragma once

#include "analyzer/checks/checks.h"

#define VERDICT_VERSION 1

/* The findings are sorted, and the first gives the verdict. */
json_t *verdict_build(const struct run *run, const struct findings *findings, char *const argv[]);

/* Reads one that was written earlier. NULL on failure. */
json_t *verdict_load(const char *path, struct error *error);

/* One verdict over those in several directories, with links relative to `out` if that is set. */
json_t *verdict_combine(const struct strlist *directories, const char *out);

/* Sets "verdict" and "exit". */
void verdict_set(json_t *verdict, enum exit_code code);

enum exit_code verdict_exit(const json_t *verdict);
