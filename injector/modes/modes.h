/* The things that io_injector can be asked to do. Each returns the exit code. */
#pragma once

#include "injector/modes/settings.h"

enum exit_code mode_timed(const struct settings *settings);
enum exit_code mode_dry_run(const struct settings *settings);
enum exit_code mode_driven(const struct settings *settings);
enum exit_code mode_reset(const struct settings *settings);
enum exit_code mode_list(const struct settings *settings);
