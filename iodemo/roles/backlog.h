/*
 * How long a client's bytes in flight should take, at the speed that it has seen while it had any.
 * This tells a large transfer on a slow link from one that has stopped. Times are in nanoseconds.
 */
#pragma once

#include "common/base/base.h"

/* A zeroed one is empty. */
struct backlog {
    uint64_t bytes;
    uint64_t moved, busy; /* the bytes that have completed, and the time that they took */
    uint64_t busy_since;  /* from here on, time has yet to be added to that */
};

static inline void backlog_add(struct backlog *backlog, uint64_t bytes, uint64_t now)
{
    if (!backlog->bytes)
        backlog->busy_since = now;
    backlog->bytes += bytes;
}

static inline void backlog_complete(struct backlog *backlog, uint64_t bytes, uint64_t now)
{
    backlog->bytes -= bytes;
    backlog->moved += bytes;
    backlog->busy += now - backlog->busy_since;
    backlog->busy_since = now;
}

static inline void backlog_drop(struct backlog *backlog, uint64_t bytes)
{
    backlog->bytes -= bytes;
}

/* INFINITY until as many bytes have moved, since a burst of a few says nothing of a link. */
static inline double backlog_seconds(const struct backlog *backlog)
{
    if (!backlog->moved || backlog->moved < backlog->bytes)
        return INFINITY;
    return (double)backlog->busy / 1e9 * (double)backlog->bytes / (double)backlog->moved;
}
