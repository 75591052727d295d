/*
 * Bugs that stop traffic for SHIM_AMOUNT seconds, lose nothing and print nothing. They strike only
 * while traffic flows, so none begins as the tail of an outage.
 */
#include <unistd.h>

#include "common/base/clock.h"
#include "tests/shim/backlog.h"

static double thaw; /* on the monotonic clock */

static bool is_frozen(void)
{
    return clock_mono() < thaw;
}

static bool freezes(const struct endpoint *endpoint)
{
    if (is_frozen() || !shim_is_flowing(endpoint) || !shim_strikes())
        return false;
    shim_prove("freeze", 0);
    thaw = clock_mono() + shim_amount(4);
    return true;
}

static bool do_nothing(void)
{
    const struct endpoint *endpoint;

    LIST_FOREACH(endpoint, &shim_endpoints, link)
        freezes(endpoint);
    return is_frozen();
}

/* As when it waits for a lock that the helper thread holds. */
static bool block(void)
{
    while (do_nothing())
        usleep(10000);
    return false;
}

/* One endpoint's queue stands still. What is sent later waits behind this message. */
static bool hold_endpoint(const struct send *send)
{
    if (!freezes(send->endpoint))
        return false;
    backlog_add(send)->due = thaw;
    return true;
}

const struct bug freeze_bugs[] = {
    {"blocking-freeze", .progress = block},
    {"idle-freeze", .deaf = do_nothing},
    {"endpoint-freeze", hold_endpoint},
    {NULL},
};
