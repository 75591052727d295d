/* A site command: run without a shell, in a session of its own, with a timeout. */
#pragma once

#include <ev.h>

#include "injector/base/poll_result.h"

#define COMMAND_OUTPUT_BYTES 2048

/* A zeroed command is idle. It can be started again once it is over. */
struct command {
    pid_t pid;
    volatile pid_t *slot; /* where the guardian finds the pid */
    const char *folder;
    ev_io pipe;
    double timeout, deadline;
    char output[COMMAND_OUTPUT_BYTES + 1]; /* the end of all that its runs have printed */
};

/* Call this before forking the guardian, which then sees which commands are running. */
void command_share(void);

/* In the guardian: kills the dead injector's commands, lest a "down" follow the "up". */
void command_kill_orphans(void);

/* The file that a program's name stands for, as an absolute path to free. NULL on failure. */
char *command_find(const char *name, struct error *error);

/* The command runs in the folder, if that still exists. */
bool command_start(struct command *command, char *const argv[], const char *folder, double timeout,
                   struct error *error);

/* Done means that it has exited with 0. The error reads on from the command's name. */
enum poll_result command_poll(struct command *command, struct error *error);

/* Kills it and its process group, if it is running. */
void command_cancel(struct command *command);
