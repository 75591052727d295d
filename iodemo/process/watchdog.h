/*
 * A thread that takes SIGINT and SIGTERM and keeps the -l deadline, so that both hold even while
 * the main thread is stuck inside UCX. It asks the loop to stop, and ends the process itself if the
 * loop has not moved by the end of --exit-time.
 */
#pragma once

#include <ev.h>

#include "iodemo/process/settings.h"

/* Call it before any other thread exists: they must inherit the blocked signals. */
void watchdog_start(const struct settings *settings);

/* Has this watcher signalled on a stop, also on one that has already been asked for. */
void watchdog_notify(ev_async *watcher);

/* Why the run should stop, in the words of the exit line, or NULL. */
const char *watchdog_stop_reason(void);

/* The run is ending, whatever the reason, so --exit-time holds from now. */
void watchdog_stopping(void);

/* The main thread is alive. */
void watchdog_feed(void);

/* The main thread is about to close this connection; NULL once the call has returned. */
void watchdog_closing(const char *name);

/* The result is out, and only UCX's clean-up is left. If that hangs, exit with this code. */
void watchdog_leaving(int code);
