/* Compares the throughput of a client, or of its path to one server, after each fault and before.
 */
#pragma once

#include "analyzer/model/run.h"

/* A zeroed one is ready, and stands for the whole client. */
struct pace {
    const char *peer;
    size_t spans;  /* how many had started by the last sample */
    bool settled;  /* data has moved since the last of them, so samples count */
    double before; /* bytes per second in the last quiet time that was long enough to tell */
    double bytes, seconds;
};

void pace_add(struct run *run, struct process *client, struct pace *pace, double from, double to,
              double bytes);

/* Ends the quiet time that is being measured. */
void pace_close(struct run *run, struct process *client, struct pace *pace);
