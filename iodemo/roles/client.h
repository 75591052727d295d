/* The client: keeps its channels' windows full of the workload's operations. */
#pragma once

#include "iodemo/process/process.h"

/* Runs one worker, and returns the exit code. */
int client_run(struct demo_process *process);
