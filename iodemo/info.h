/* Tells what this program is, and what it runs on. */
#pragma once

#include "iodemo/process/settings.h"

/* --info and --info-json. Returns the exit code. */
int info_print(const struct settings *settings);

/* The first lines of the log, and the start record. */
void info_log_start(const struct settings *settings);
