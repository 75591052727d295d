/* Takes a run through the first three steps: its files become events, a model, and findings. */
#pragma once

#include "analyzer/checks/judge.h"

struct analysis {
    struct inputs inputs;
    struct run run;
    struct judge *judges; /* one for each process */
    struct findings findings;
};

/*
 * Needs what inputs_discover does, and the rest zeroed. These fail only on bad usage, or on an
 * allow-list pattern that cannot be run. The analysis must be freed either way.
 */
bool analysis_open(struct analysis *analysis, struct error *error);

/* Gives the judges all that the files hold now. A caller may give them events itself instead. */
void analysis_read(struct analysis *analysis);

bool analysis_finish(struct analysis *analysis, struct error *error);

void analysis_free(struct analysis *analysis);
