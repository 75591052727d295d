/* One entry of run.json's "processes": a process from one start until its end. */
#pragma once

#include "common/records/vocabulary.h"

#define STOCK_EXIT_ON_SIGNAL 255 /* how stock's client exits after SIGINT */

/* The strings belong to the entry, and are "" if absent. */
struct life {
    enum role role;
    const char *host, *log, *events;
    enum ended_by ended_by;
    double ended, exit; /* or NAN */
    int signal;         /* or 0 */
};

struct life life_of(const json_t *entry);

/* Whether an io_demo ended as a healthy one does. No run in which one did not is a pass. */
bool life_ended_in_order(const struct life *life);

/* Whether an io_demo ended with the status that says it could not write its log or its records. */
bool life_lost_output(const struct life *life);
