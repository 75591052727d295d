/* A plan's commands as text for a shell, for people to read or to run by hand. */
#pragma once

#include "runner/plan/plan.h"

/* A command (command.h) as one line. Consumes it; the caller frees the result. */
char *script_line(json_t *command);

/*
 * Writes iodemo_commands_HOST.sh for each host, which runs its share of the traffic as the stock
 * launcher's does. The plan has been through the preflight.
 */
bool script_write_all(const struct plan *plan, const char *directory, struct error *error);
