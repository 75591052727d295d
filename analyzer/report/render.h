/* The reports. Each takes the verdict of one test, or a combined one. */
#pragma once

#include "analyzer/checks/findings.h"
#include "analyzer/model/run.h"

void render_terminal(FILE *out, const json_t *verdict, bool color);
void render_markdown(FILE *out, const json_t *verdict);
void render_junit(FILE *out, const json_t *verdict);

/* These take one test's: the terminal's list of findings, and bug-report.txt for a FAIL. */
void render_findings(FILE *out, const json_t *verdict);
void render_bug_text(FILE *out, const json_t *verdict);
void render_metrics(FILE *out, const json_t *verdict, const struct run *run);

/* `summary_path` is the absolute path of summary.md, or NULL. */
void render_azure(FILE *out, const json_t *verdict, const char *summary_path);

/* The run, which has the data for the charts, is NULL for a combined verdict. */
void render_html(FILE *out, const json_t *verdict, const struct run *run);

/* An allow-list with a draft entry for each finding that one could excuse. */
void render_suggestions(FILE *out, const struct run *run, const struct findings *findings);
