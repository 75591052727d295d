/*
 * Bugs that make the process SHIM_AMOUNT times slower for good, and print nothing. The proof's
 * `length` is how many times slower than at first it has become, rounded down.
 */
#include <math.h>

#include "common/base/clock.h"
#include "tests/shim/backlog.h"
#include "tests/shim/links.h"
#include "tests/shim/pace.h"

#define LONG_WAIT_SECONDS 2
#define FREE_SENDS 2 /* of a new endpoint, lest a slow handshake turn the slowdown into a stop */

static double slowdown = 1;

static void slow_down(double times)
{
    slowdown *= times;
    shim_prove("slower", (size_t)slowdown);
}

/* All endpoints share one lane, which carries that much less. */
static bool send_on_lane(const struct send *send)
{
    static double lane_free;
    static bool has_waited_long;

    if (slowdown == 1 || !pace_healthy()) {
        pace_count();
        return false;
    }
    if (send->endpoint->sends <= FREE_SENDS)
        return false;

    double now = clock_mono(), due = fmax(lane_free, now);

    lane_free = due + slowdown / pace_healthy();
    backlog_add(send)->due = due;
    if (due - now > LONG_WAIT_SECONDS && !has_waited_long) {
        has_waited_long = true;
        shim_prove("long-wait", 0);
    }
    return true;
}

static bool trickle(const struct send *send)
{
    if (pace_healthy() && shim_strikes())
        slow_down(shim_amount(20));
    return send_on_lane(send);
}

static void slow_down_at_reconnect(struct endpoint *endpoint)
{
    if (endpoint->replacement && shim_strikes())
        slow_down(shim_amount(5));
}

static bool slow_down_at_link_up(void)
{
    if (links_have_returned() && shim_strikes())
        slow_down(shim_amount(5));
    return false;
}

static bool slow_down_at_each_link_up(void)
{
    if (links_have_returned() && shim_has_begun())
        slow_down(shim_amount(1.5));
    return false;
}

const struct bug speed_bugs[] = {
    {"trickle", trickle},
    {"slow-after-recovery", send_on_lane, .created = slow_down_at_reconnect},
    {"slow-after-link-up", send_on_lane, .progress = slow_down_at_link_up},
    {"slower-each-recovery", send_on_lane, .progress = slow_down_at_each_link_up},
    {NULL},
};
