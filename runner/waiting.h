/* How io_run waits for its children, and takes the signals that ask it to end. */
#pragma once

#include <stdatomic.h>

#include "common/base/base.h"

struct awaited {
    pid_t pid;
    const char *name;
    int spared_signals; /* how many are not passed on to it */
    double patience; /* it is killed after this many seconds, or that long after its last pulse */
    const atomic_uint *pulse;     /* or NULL */
    void (*tend)(void *argument); /* is called about once a second, if set */
    void *argument;
};

/* Blocks them, so that they are taken only while waiting. nohup keeps its meaning. */
void waiting_hold_signals(void);
bool waiting_was_interrupted(void);

/* From now on, a file that appears there is removed, and counts as a SIGINT. */
void waiting_heed_file(const char *path);

/* Returns the exit status, or -1 if a signal ended the child, and the same in words. */
int waiting_for(struct awaited child, struct error *how);
