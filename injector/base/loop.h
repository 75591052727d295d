/* The libev loop, and the request to stop that signals and lost outputs make. */
#pragma once

#include <ev.h>

#include "common/base/base.h"

/* In seconds. A process that stayed stopped would hold its fault for good. */
#define LOOP_LONGEST_STOP 5

/* Not libev's default loop, which would reap the children whose exit statuses are wanted. */
extern struct ev_loop *event_loop;

/* Also takes over the signals. SIGCHLD only wakes the loop. */
void loop_start(void);

/* For a forked child: a loop without watchers, not even for signals. The parent's are dead here. */
void loop_renew(void);

/*
 * One turn of the loop: until any watcher has run, or at most until a time on the monotonic clock,
 * which may be past or INFINITY. It may end sooner, so look at the clock afterwards.
 */
void loop_run_once(double deadline);

/* Asks for an orderly end, as SIGINT, SIGTERM, SIGQUIT and SIGHUP do. The first reason stays. */
void loop_stop(const char *reason);

/* The reason, or NULL. */
const char *loop_stopping(void);
