/*
 * Runs the tests of a scenario file one after another, each in a supervisor process of its own.
 * Every verdict is the analyzer's, from the files that a run has left.
 */
#pragma once

#include "runner/run/run.h"

struct suite_test {
    struct scenario scenario;
    struct plan plan;
    size_t index; /* in the matrix */
};

struct suite {
    const char *name;
    struct suite_test *tests;
    size_t count;
    bool is_matrix;

    const char *log_dir; /* or NULL for a new one */
    enum run_mode mode;
    bool no_analyze, azure, detach;
    const char *metrics_file; /* or NULL */
};

/* Returns io_run's exit code. */
int suite_run(const struct suite *suite);
