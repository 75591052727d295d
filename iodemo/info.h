/* --info and --info-json. */
#pragma once

#include "iodemo/process/settings.h"

/* Returns the exit code. */
int info_print(const struct settings *settings);
