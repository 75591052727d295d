/* Prints what a test would do. It contacts no host, so what only a host knows is shown in < >. */
#pragma once

#include "runner/plan/plan.h"

/* `analyzer` is the command that judges it, or NULL. */
void dry_run(const struct plan *plan, const char *directory, const struct strlist *analyzer);
