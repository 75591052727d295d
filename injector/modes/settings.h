/* The command line. Flags and stock's KEY=VALUE words both become a schedule. */
#pragma once

#include "common/schedule/schedule.h"

struct settings {
    char **argv; /* as given */
    bool list, json, check, dry_run, reset, driven, force;
    const char *events, *journal_dir, *probe;
    double confirm_timeout, restore_timeout; /* these and `probe` are filled into the steps too */
    struct schedule schedule; /* without steps, for a --list or --reset that names nothing */
    uint64_t seed;
};

/* Exits with EXIT_USAGE on a bad command line or schedule. The result lasts as the process does. */
const struct settings *settings_parse(int argc, char **argv);
