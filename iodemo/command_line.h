/* Turns the command line into settings. A mistake ends the process with a message that names it. */
#pragma once

#include "iodemo/process/settings.h"

void command_line_parse(int argc, char **argv, struct settings *settings);
