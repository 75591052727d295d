/* What io_run prints. Text from users and hosts stays text (common/base/escape.h). */
#pragma once

#include "common/base/base.h"

/* A line on stdout, and "io_run: line" on stderr. */
PRINTF(1) void console_line(const char *format, ...);
PRINTF(1) void console_error(const char *format, ...);

/*
 * A line about a run that is under way, after the seconds since console_start_clock if that has
 * been called. It is dropped if stdout is full, since a stalled io_run would lose its hosts.
 */
PRINTF(1) void console_event(const char *format, ...);
void console_start_clock(void);

/*
 * On a terminal, an event that the next line replaces; "" removes it. Elsewhere a plain one, if
 * `period` seconds have passed since the last.
 */
void console_progress(const char *text, double period);
