/*
 * What io_run prints. Text from users and hosts stays text: control characters are replaced, and
 * Azure's logging commands are broken up.
 */
#pragma once

#include "common/base/base.h"

/* A line on stdout, and "io_run: line" on stderr. */
PRINTF(1) void console_line(const char *format, ...);
PRINTF(1) void console_error(const char *format, ...);

/*
 * A line about a run that is under way, after the seconds of traffic so far if that is not
 * negative. It is dropped if stdout is full, since a stalled io_run would lose its hosts.
 */
PRINTF(2) void console_event(double elapsed, const char *format, ...);

/* On a terminal, a line that the next one replaces; "" removes it. Elsewhere it does nothing. */
void console_status(const char *text);
bool console_is_terminal(void);
