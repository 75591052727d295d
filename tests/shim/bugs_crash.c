/* Crashes, most of them at the moments when a fault excuses ordinary errors. */
#include <unistd.h>

#include "tests/shim/links.h"
#include "tests/shim/shim.h"

/* What UCX's own assertions call. Its header is not installed. */
_Noreturn void ucs_fatal_error_format(const char *file, unsigned line, const char *function,
                                      const char *format, ...);

static void segfault(const char *where)
{
    static int *volatile cleared;

    shim_prove(where, 0);
    *cleared = 1; /* NOLINT: this is the bug */
}

/* The handler of a port event follows a pointer that the link's going down has cleared. */
static bool crash_after_link_up(void)
{
    if (links_have_returned() && shim_strikes())
        segfault("link-up");
    return false;
}

static bool crash_in_progress(void)
{
    if (shim_strikes())
        segfault("progress");
    return false;
}

static void crash_in_clean_up(void)
{
    segfault("clean-up");
}

/* It says nothing, and claims success. */
static bool exit_in_progress(void)
{
    if (shim_strikes()) {
        shim_prove("progress", 0);
        _exit(0);
    }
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
    {"crash", .progress = crash_in_progress},
    {"crash-in-clean-up", .ending = crash_in_clean_up},
    {"silent-exit", .progress = exit_in_progress},
    {NULL},
};
