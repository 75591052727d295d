/* A script for each host that runs its share of the traffic by hand, as the stock launcher writes.
 */
#pragma once

#include "runner/plan/plan.h"

/* Writes iodemo_commands_HOST.sh. The plan has been through the preflight. */
bool host_scripts_write(const struct plan *plan, const char *directory, struct error *error);
