/* Takes a run through the first three steps: its files become events, a model, and findings. */
#pragma once

#include "analyzer/checks/judge.h"
#include "analyzer/input/excerpt.h"

struct analysis {
    struct inputs inputs;
    struct run run;
    struct judge *judges; /* one for each process */
    struct findings findings;
    struct excerpts excerpts;

    struct source *sources; /* each process's records and its log, then the files of faults */
    size_t source_count;
    double until; /* the processes' events up to then have been read */

    /* For a run that is followed. */
    size_t given_notes, clock_steps;
    bool inexact; /* a fault came too late for it: reading afresh might give another verdict */
};

/*
 * Needs what inputs_discover does, and the rest zeroed. These fail only on bad usage, or on an
 * allow-list pattern that cannot be run. The analysis must be freed either way.
 */
bool analysis_open(struct analysis *analysis, struct error *error);

/*
 * Looks at the files of a followed run again. It starts afresh if they now show that what it has
 * read meant something else. Once the run is no longer followed, what comes of this analysis is
 * what would come of a new one.
 */
bool analysis_refresh(struct analysis *analysis, struct error *error);

/* These give the judges what is new in the files. A caller may give them events itself instead. */
void analysis_read_faults(struct analysis *analysis);
void analysis_read_until(struct analysis *analysis, double time);

/* For a forked child, so that its reading does not move its parent's. */
void analysis_detach(struct analysis *analysis);

bool analysis_finish(struct analysis *analysis, struct error *error);

void analysis_free(struct analysis *analysis);
