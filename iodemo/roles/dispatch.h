/*
 * Decides which connection gets the next operation: servers in turn, and each server's connections
 * in turn, within the windows.
 *
 * A stalled connection gets nothing new and gives up its share of the overall window, so a dead
 * server cannot hold up the others. Until that server completes something again, its other
 * connections get one operation at a time between them.
 */
#pragma once

#include <sys/queue.h>

#include "common/base/base.h"

/* A connection. */
struct dispatch_lane {
    struct dispatch_group *group;
    uint64_t in_flight;
    bool open, stalled, queued;
    TAILQ_ENTRY(dispatch_lane) link;
};

/* A server. */
struct dispatch_group {
    TAILQ_HEAD(, dispatch_lane) ready;
    uint64_t active; /* in flight on lanes that are not stalled */
    bool suspect, queued;
    TAILQ_ENTRY(dispatch_group) link;
};

struct dispatch {
    TAILQ_HEAD(, dispatch_group) ready;
    uint64_t window, lane_window, active;
};

void dispatch_init(struct dispatch *dispatch, uint64_t window, uint64_t lane_window);
void dispatch_init_group(struct dispatch_group *group);

/* Lanes start closed. A closed lane gets nothing new, but what it has still counts. */
void dispatch_set_open(struct dispatch *dispatch, struct dispatch_lane *lane, bool open);

/* The lane whose turn it is, or NULL. */
static inline struct dispatch_lane *dispatch_next(const struct dispatch *dispatch)
{
    if (dispatch->active >= dispatch->window || TAILQ_EMPTY(&dispatch->ready))
        return NULL;
    return TAILQ_FIRST(&TAILQ_FIRST(&dispatch->ready)->ready);
}

/* An operation has started on the lane that dispatch_next gave. */
void dispatch_started(struct dispatch *dispatch, struct dispatch_lane *lane);

/* One has completed, which also ends a stall. */
void dispatch_completed(struct dispatch *dispatch, struct dispatch_lane *lane);

void dispatch_stalled(struct dispatch *dispatch, struct dispatch_lane *lane);

/* The connection is gone, with all that it had in flight. Closes the lane. */
void dispatch_dropped(struct dispatch *dispatch, struct dispatch_lane *lane);
