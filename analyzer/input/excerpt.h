/* What all the logs of a run say around one moment. */
#pragma once

#include "analyzer/input/source.h"

#define EXCERPT_SECONDS 10.0 /* either side of it */

/* A reader for each log. A zeroed one is at their starts. */
struct excerpts {
    struct source *logs;
    size_t count;
    double passed; /* the lines up to then are behind */
};

/* Moves on so far that an excerpt around that time, or a later one, costs little reading. */
void excerpts_skip(struct excerpts *excerpts, const struct inputs *inputs, double time);

/*
 * Returns [{t, file, line, text}] of the nearest lines in each log, file by file. Report lines come
 * only from the process of the place.
 */
json_t *excerpts_take(struct excerpts *excerpts, const struct inputs *inputs, struct place place);

/* Whether a log is the other file, or the log that goes with those records. */
bool is_same_process(const char *log, const char *file);

void excerpts_free(struct excerpts *excerpts);
