/*
 * The one place where the injector sleeps. Callers look at their own state, then wait, then look
 * again: a wait ends at its deadline, after any watched descriptor's callback, or on any signal.
 */
#pragma once

#include "common/base/base.h"

/* Takes over the signals and forgets all watches. A forked child calls it again. */
void loop_start(void);

/* Adds a watch, or changes it. A hang-up or an error is reported even if `events` is 0. */
void loop_watch(int fd, short events, void (*ready)(void *data, short events), void *data);
void loop_forget(int fd);

/* The deadline is on the monotonic clock, and may be past or INFINITY. */
void loop_wait(double deadline);

/* Asks for an orderly end, as SIGINT, SIGTERM, SIGQUIT and SIGHUP do. The first reason stays. */
void loop_stop(const char *reason);

/* The reason, or NULL. */
const char *loop_stopping(void);
