/* The command line. A limit that is not set is NAN, so that no value exceeds it. */
#pragma once

#include "analyzer/input/run_limits.h"
#include "common/records/vocabulary.h"

struct settings {
    const char *dir;
    struct strlist files, fault_files;
    enum role role; /* or ROLE_UNKNOWN */
    double duration;
    const char *state;
    bool follow;

    double no_traffic, max_pause, grace;
    double max_detect, max_recovery, min_throughput, max_regression;
    uint64_t max_growth;
    bool growth_asked; /* max_growth is not the default */
    const char *baseline;

    struct strlist branches;
    bool no_allow_list, suggest;
    const char *allow_list_dir;

    const char *out, *name, *metrics_file;
    bool azure, combine;
    uint64_t jobs;
    struct strlist operands;

    struct run_limits from_run;
};

/* Starts from the limits in the run.json of -d. Exits on bad usage. The settings point into argv.
 */
void settings_parse(struct settings *settings, int argc, char **argv);

void settings_free(struct settings *settings);
