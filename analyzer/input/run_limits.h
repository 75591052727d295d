/* The limits and lists that a run was made with, which hold unless flags say otherwise. */
#pragma once

#include "common/base/strlist.h"

struct run_limits {
    struct strlist flags;
    char *lost_lists, *lost_baseline; /* a path that it names and that is gone, or NULL */
};

/* What the command line has given. Other flags simply come later, and so win. */
struct given_flags {
    bool branches, lists, baseline;
};

/* A folder with no run.json that can be read has none. They must be freed either way. */
bool run_limits_load(struct run_limits *limits, const char *folder, struct given_flags given,
                     struct error *error);

void run_limits_free(struct run_limits *limits);
