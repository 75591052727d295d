/* The server: answers the operations of any number of clients, of either API. */
#pragma once

#include "iodemo/process/process.h"

/* Runs one worker, and returns the exit code. */
int server_run(struct demo_process *process);
