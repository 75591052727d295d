/* The things that io_injector can be asked to do. */
#pragma once

#include "injector/modes/fault_run.h"

/* For fault_run_execute. */
bool mode_timed(struct fault_run *run);
bool mode_driven(struct fault_run *run);

enum exit_code mode_dry_run(const struct settings *settings);
enum exit_code mode_reset(const struct settings *settings);
enum exit_code mode_list(const struct settings *settings);
