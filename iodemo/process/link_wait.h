/* UCX looks for devices once, and refuses for good one that had no carrier. So wait first. */
#pragma once

#include "iodemo/process/settings.h"

/* Returns NULL when UCX can start, or else the status for the exit line. */
const char *link_wait(const struct settings *settings);
