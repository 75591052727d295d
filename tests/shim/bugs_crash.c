/* Crashes at the moments when a fault excuses ordinary errors. */
#include <ifaddrs.h>
#include <net/if.h>

#include "common/base/clock.h"
#include "tests/shim/shim.h"

#define POLL_SECONDS 0.01

/* What UCX's own assertions call. Its header is not installed. */
_Noreturn void ucs_fatal_error_format(const char *file, unsigned line, const char *function,
                                      const char *format, ...);

static bool some_link_is_down(void)
{
    struct ifaddrs *links;
    bool down = false;

    if (getifaddrs(&links))
        return false;
    for (const struct ifaddrs *link = links; link; link = link->ifa_next)
        down |= link->ifa_flags & IFF_BROADCAST && !(link->ifa_flags & IFF_RUNNING);
    freeifaddrs(links);
    return down;
}

/* The handler of a port event follows a pointer that the link's going down has cleared. */
static bool crash_after_link_up(void)
{
    static int *volatile port;
    static double next_poll;
    static bool was_down;

    if (clock_mono() < next_poll)
        return false;
    next_poll = clock_mono() + POLL_SECONDS;

    bool down = some_link_is_down();

    if (was_down && !down && shim_strikes()) {
        shim_prove("link-up", 0);
        *port = 1; /* NOLINT: this is the bug */
    }
    was_down = down;
    return false;
}

/* On a healthy network every handshake finishes, so only a fault leads here. */
static bool crash_in_handshake(struct endpoint *endpoint)
{
    if (endpoint->wired_up || !shim_strikes())
        return false;
    shim_prove("handshake", 0);
    ucs_fatal_error_format(__FILE__, __LINE__, __func__, "Assertion `%s' failed",
                           "endpoint->wired_up");
}

const struct bug crash_bugs[] = {
    {"crash-after-link-up", .progress = crash_after_link_up},
    {"crash-in-handshake", .closing = crash_in_handshake},
    {NULL},
};
