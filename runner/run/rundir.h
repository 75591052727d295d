/* The log directory, and what io_run itself writes in it. */
#pragma once

#include "runner/run/run.h"

#define RUNDIR_SCENARIO "run-scenario.json"

/*
 * Creates the directory, or with `path` NULL a new one under ./runs, and returns its absolute path.
 * With `must_be_unused`, one that holds an earlier run is an error. NULL on failure.
 */
char *rundir_create(const char *path, const char *name, bool must_be_unused, struct error *error);

/* "03-tag-rc" for the third test of a matrix. The caller frees it. */
char *rundir_test_name(size_t index, const char *name);

/* Takes the directory for one run, by creating its run.json; and gives it up if nothing ran. */
bool rundir_claim(const char *directory, struct error *error);
void rundir_release(const char *directory);

/* Replaces run.json, and the scenario that repeats the run. A failure is a problem of the run. */
void rundir_write(struct run *run);
