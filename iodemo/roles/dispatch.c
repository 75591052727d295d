#include "iodemo/roles/dispatch.h"

void dispatch_init(struct dispatch *dispatch, uint64_t window, uint64_t lane_window)
{
    *dispatch = (struct dispatch){.window = window, .lane_window = lane_window};
    TAILQ_INIT(&dispatch->ready);
}

void dispatch_init_group(struct dispatch_group *group)
{
    *group = (struct dispatch_group){0};
    TAILQ_INIT(&group->ready);
}

/* Puts the lane and its group in or out of the queues. With `to_back`, their turn is over. */
static void requeue(struct dispatch *dispatch, struct dispatch_lane *lane, bool to_back)
{
    struct dispatch_group *group = lane->group;
    bool ready = lane->open && !lane->stalled && lane->in_flight < dispatch->lane_window;

    if (lane->queued && (!ready || to_back))
        TAILQ_REMOVE(&group->ready, lane, link);
    if (ready && (!lane->queued || to_back))
        TAILQ_INSERT_TAIL(&group->ready, lane, link);
    lane->queued = ready;

    ready = !TAILQ_EMPTY(&group->ready) && !(group->suspect && group->active);
    if (group->queued && (!ready || to_back))
        TAILQ_REMOVE(&dispatch->ready, group, link);
    if (ready && (!group->queued || to_back))
        TAILQ_INSERT_TAIL(&dispatch->ready, group, link);
    group->queued = ready;
}

static void set_load(struct dispatch *dispatch, struct dispatch_lane *lane, uint64_t in_flight,
                     bool stalled)
{
    uint64_t change = (stalled ? 0 : in_flight) - (lane->stalled ? 0 : lane->in_flight);

    dispatch->active += change;
    lane->group->active += change;
    lane->in_flight = in_flight;
    lane->stalled = stalled;
}

void dispatch_set_open(struct dispatch *dispatch, struct dispatch_lane *lane, bool open)
{
    lane->open = open;
    requeue(dispatch, lane, false);
}

void dispatch_started(struct dispatch *dispatch, struct dispatch_lane *lane)
{
    set_load(dispatch, lane, lane->in_flight + 1, false);
    requeue(dispatch, lane, true);
}

void dispatch_completed(struct dispatch *dispatch, struct dispatch_lane *lane)
{
    set_load(dispatch, lane, lane->in_flight - 1, false);
    lane->group->suspect = false;
    requeue(dispatch, lane, false);
}

void dispatch_stalled(struct dispatch *dispatch, struct dispatch_lane *lane)
{
    set_load(dispatch, lane, lane->in_flight, true);
    lane->group->suspect = true;
    requeue(dispatch, lane, false);
}

void dispatch_dropped(struct dispatch *dispatch, struct dispatch_lane *lane)
{
    set_load(dispatch, lane, 0, false);
    dispatch_set_open(dispatch, lane, false);
}
