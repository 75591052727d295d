/* The server: answers the reads and writes of any number of clients, of either API. */
#pragma once

#include "iodemo/process/settings.h"

/* Returns the exit code. */
int server_run(const struct settings *settings);
