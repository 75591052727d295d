/*
 * io_run --examine, which the supervisor starts on a host to take evidence there. Each prints text
 * for people, in which it also says what it could not read.
 */
#pragma once

#include "common/base/base.h"

/* The stacks of all threads of the processes in a session, which are held only for that long. */
void examine_stacks(pid_t session);

/* The frames of a backtrace as UCX or libc has logged them, with their names and lines. */
void examine_frames(char *const lines[]);

/* The UCX under that prefix, or with NULL the host's own; its settings, the kernel, the devices. */
void examine_host(const char *ucx_prefix);
