/* Calls io_analyzer, which is the only judge. These return io_run's exit code where they return
 * one. */
#pragma once

#include "common/base/strlist.h"

/* An analyzer that follows a run. A zeroed one has not been started. */
struct live_judge {
    struct strlist argv;
    pid_t pid; /* 0 if it has ended */
    int restarts;
};

/* Whether the analyzer refuses the command, as it does one with a bad allow-list. */
bool judging_refuses(const struct strlist *argv);

/* For a run that has its progress.json. The command is as for judging_conclude. */
void judging_follow(struct live_judge *judge, const struct strlist *argv);

/* Call it now and then: starts the analyzer again if it has died. */
void judging_tend(void *judge);

/* The run is over, and is not to be judged. */
void judging_abandon(struct live_judge *judge, const char *directory);

/*
 * The run is over. Gets its verdict from the analyzer that followed it, or else from a new one,
 * which prints to `out`, or with 0 nowhere.
 */
int judging_conclude(struct live_judge *judge, const struct strlist *argv, const char *directory,
                     int out);
