/*
 * What must be known of a file before its events are read: how its clock ran, and whether it is
 * whole. A quick first reading of its records finds that out; it parses no JSON.
 */
#pragma once

#include "analyzer/input/clock_map.h"

/* A zeroed one is that of a file with no records, such as a log. */
struct survey {
    struct clock_map clock;
    uint64_t lines_written;    /* according to run.json, or 0 */
    double longest_gap;        /* a stamp that jumps further ahead is a step of the clock; or 0 */
    uint64_t size;             /* of a file that still grows: no more is read. Else 0 */
    bool growing;              /* the file is followed */
    struct surveyor *surveyor; /* then, how far it has been surveyed */

    uint64_t lines, starts;
    uint64_t hole;     /* the first line before which records are missing, or 0 */
    bool concluded;    /* its last life has a summary */
    uint64_t earlier;  /* how many of the others have one */
    double failed_at;  /* the wall time of its first error record, or 0 */
    char failure[160]; /* and its message */

    /* Released records have no numbers, no monotonic time and no boot. */
    bool numbered;
    double mono_offset; /* its monotonic clock minus the run's */
    bool shifted;       /* its clock had stepped before its first record */
    char boot[80], host[80];
};

/*
 * Takes the first record to be `offset` ahead of the run's clock. `duration` is how long the writer
 * ran at least, or NAN: in released records, only that may tell a step from missing intervals.
 * Each call for a growing file reads what is new, and sets all that the records tell.
 */
void survey_records(struct survey *survey, const char *path, double offset, double duration);
void survey_free(struct survey *survey);

/* When its first error record was written, on the run's clock; or NAN. */
double survey_failure(const struct survey *survey);
