/* Runs the tests of a scenario file one after another, each in a process of its own, and has them
 * judged. */
#pragma once

#include "runner/run/run.h"

struct test {
    struct scenario scenario;
    struct plan plan;
    size_t index; /* in the matrix */
};

struct suite {
    const char *name;
    struct test *tests;
    size_t count;
    bool is_matrix;

    const char *log_dir; /* or NULL for a new one */
    enum run_mode mode;
    bool dry_run, no_analyze, azure;
};

/* Returns io_run's exit code. */
int suite_run(const struct suite *suite);
