/* The log directory, which holds one run and no other. */
#pragma once

#include "runner/scenario/scenario.h"

#define RUNDIR_MANIFEST "run.json"
#define RUNDIR_SCENARIO "run-scenario.json"

/*
 * Creates the directory, or with `path` NULL a new one under ./runs, and returns its absolute path.
 * With `must_be_unused`, one that holds an earlier run is an error. NULL on failure.
 */
char *rundir_create(const char *path, const char *name, bool must_be_unused, struct error *error);

/* TOP/03-tag-rc for the third test of a matrix. The caller frees it. */
char *rundir_of_test(const char *top, size_t index, const char *name);

/* Takes the directory for one run, by creating an empty run.json. Keeps room for the reports. */
bool rundir_claim(const char *directory, struct error *error);

/* Replaces progress.json with these fields, which it consumes, and the common ones. */
bool rundir_publish(const char *directory, const struct scenario *scenario, json_t *fields);

/* Gives back some of that room, for a file that must be written although the disk is full. */
void rundir_make_room(size_t bytes);

/* Gives back all of it. Gives up the directory if run.json is still empty, and returns whether it
 * was. */
bool rundir_release(const char *directory);
