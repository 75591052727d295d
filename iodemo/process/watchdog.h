/*
 * A thread that takes signals and keeps the -l deadline, so that both hold even while a
 * worker is stuck inside UCX. It asks for a stop, and ends the process itself if the worker has not
 * moved by the end of --exit-time. Cleaning up and giving memory back get ten times as long.
 */
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "common/records/vocabulary.h"
#include "iodemo/process/settings.h"

/* What a worker shows the watchdog. */
struct heartbeat {
    atomic_uint missed_ticks;
    _Atomic(const char *) closing; /* the connection whose ucp_ep_close_nbx has not returned */
    atomic_bool releasing;         /* it is giving memory back, which may be slow */
};

/* It must last as long as the process. */
struct watchdog {
    _Atomic(enum exit_status) stop_reason; /* STATUS_OK until the run should stop */
    int stop_fd;                           /* readable from then on */
    int state_fd; /* and this one after SIGURG, which asks for state records */

    /* These are set by others. */
    struct heartbeat heartbeat;
    atomic_bool stopping;    /* for whatever reason, so --exit-time holds */
    atomic_int leaving_code; /* the exit code once only UCX's clean-up is left, and -1 before */

    sigset_t signals;
    uint64_t deadline;
    unsigned exit_ticks;
};

/* Call it before any other thread exists: they must inherit the blocked signals. */
void watchdog_start(struct watchdog *watchdog, const struct settings *settings);

static inline void watchdog_feed(struct heartbeat *heartbeat)
{
    atomic_store_explicit(&heartbeat->missed_ticks, 0, memory_order_relaxed);
}
