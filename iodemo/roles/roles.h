/* The two roles. Each runs one worker, and returns the exit code. */
#pragma once

#include "iodemo/process/process.h"

int client_run(struct demo_process *process);
int server_run(struct demo_process *process);
