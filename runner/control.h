/*
 * How others reach an io_run through its log directory, from any host that shares it. It holds a
 * lock on io_run.pid there for as long as it lives, and ends its run when a file io_run.stop
 * appears.
 */
#pragma once

#include "common/base/base.h"

/* For the io_run itself. */
void control_claim(const char *directory);
void control_release(void);

/*
 * Returns only in a child that no terminal can end, whose output goes to console.log there. The
 * parent passes that on until traffic has started, and exits with 0 then, or else as the child
 * does.
 */
void control_detach(const char *directory, bool made_directory);

/* --status and --stop, which return the exit code. */
int control_status(const char *directory);
int control_stop(const char *directory);
