/* The files of a run, as the settings name them, and what it is judged against. */
#pragma once

#include "analyzer/input/allow.h"
#include "analyzer/input/manifest.h"
#include "analyzer/input/settings.h"
#include "analyzer/input/survey.h"

/* A restarted process goes on in the same files. */
struct process_files {
    char *name;                /* the log's file name */
    char *stem;                /* and that without .log or .gz */
    char *path, *records_path; /* each NULL if the file is missing */
    enum role role;
    const struct life *life; /* its last one in run.json, or NULL */
    double clock_offset;
    struct survey log, records;
};

struct inputs {
    const struct settings *settings;
    const struct allow_list *allow;
    json_t *baseline; /* an earlier verdict, or NULL */
    bool following;   /* the run is under way */

    struct manifest manifest;
    struct process_files *processes;
    size_t count;
    struct strlist fault_paths;
    struct survey *faults; /* one for each of those */
    struct strlist notes;  /* of what was passed over */
    char *mark;            /* changes when what inputs_discover finds may have */
    json_t *retired;       /* earlier manifests, into which the model may point */
};

/*
 * Needs the first four fields, and fills in the rest but for the surveys. It fails only on bad
 * usage: a file that should be there and is not makes an event later. The inputs must be freed
 * either way.
 */
bool inputs_discover(struct inputs *inputs, struct error *error);

/* Takes in a newer run.json. False if the run now has other files, or other clocks. */
bool inputs_refresh(struct inputs *inputs);

void inputs_free(struct inputs *inputs);
