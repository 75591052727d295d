/* UCX looks for devices once, and refuses for good one that had no carrier. So wait first. */
#pragma once

#include "iodemo/process/process.h"

/* Returns when UCX can start, or ends the process. */
void link_wait(struct demo_process *process);
