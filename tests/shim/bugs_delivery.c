/* Bugs by which something happens twice, never, or in the wrong place. */
#include <unistd.h>

#include "tests/shim/backlog.h"
#include "tests/shim/witness.h"

static bool is_victim(const struct send *send)
{
    if (!shim_size_fits(send->header_length + send->length) || !shim_strikes())
        return false;
    shim_prove(send_path(send), send->header_length + send->length);
    return true;
}

/* As after a retransmission that the receiver does not recognise. */
static bool send_twice(const struct send *send)
{
    if (!is_victim(send))
        return false;
    backlog_add(send);
    backlog_add(send);
    witness_await_twice(send);
    return true;
}

static bool send_with_wrong_tag(const struct send *send)
{
    if (send->is_am || !is_victim(send))
        return false;
    backlog_add(send)->send.tag ^= UINT64_C(1) << (24 + shim_random(8));
    return true;
}

static bool send_to_wrong_endpoint(const struct send *send)
{
    struct send astray = *send;

    astray.endpoint = shim_other_endpoint(send->endpoint);
    if (!astray.endpoint || !is_victim(send))
        return false;
    backlog_add(&astray);
    witness_await(send);
    return true;
}

/* The request stays in progress: for good, unless the bug gives_back. */
static bool lose(const struct completion *completion)
{
    if (completion->status != UCS_OK || !shim_size_fits(completion->length) || !shim_strikes())
        return false;
    shim_prove(completion->path, completion->length);
    return true;
}

static bool lose_receive(const struct completion *completion)
{
    return !completion->is_send && lose(completion);
}

static bool lose_send(const struct completion *completion)
{
    return completion->is_send && lose(completion);
}

static bool lose_every_receive(const struct completion *completion)
{
    if (completion->is_send || completion->status != UCS_OK ||
        !shim_size_fits(completion->length) || !shim_has_begun())
        return false;
    shim_prove(completion->path, completion->length);
    return true;
}

/* The application is told of a failure that never was, once or with SHIM_EVERY. */
static bool reset_endpoint(void)
{
    struct endpoint *endpoint;

    LIST_FOREACH(endpoint, &shim_endpoints, link) {
        if (!endpoint->afflicted && shim_is_flowing(endpoint) && shim_strikes()) {
            endpoint->afflicted = true;
            shim_prove("reset", 0);
            endpoint->on_error.cb(endpoint->on_error.arg, endpoint->ep, UCS_ERR_CONNECTION_RESET);
            return true;
        }
    }
    return false;
}

static ucs_status_t fail_send(const struct send *send)
{
    return shim_is_flowing(send->endpoint) && is_victim(send) ? UCS_ERR_NO_MEMORY : UCS_OK;
}

static bool never_complete_close(struct endpoint *endpoint)
{
    if (!shim_strikes())
        return false;
    shim_prove("close", 0);
    return true;
}

/* As in a deadlock with UCX's helper thread. */
static bool never_return_from_close(struct endpoint *endpoint)
{
    if (!never_complete_close(endpoint))
        return false;
    for (;;)
        pause();
}

const struct bug delivery_bugs[] = {
    {"duplicate", send_twice},
    {"wrong-tag", send_with_wrong_tag},
    {"wrong-endpoint", send_to_wrong_endpoint},
    {"lost-receive-completion", .completion = lose_receive},
    {"lost-send-completion", .completion = lose_send},
    {"stuck-receive", .completion = lose_receive, .gives_back = true},
    {"stuck-send", .completion = lose_send, .gives_back = true},
    {"receives-never-complete", .completion = lose_every_receive, .gives_back = true},
    {"vanished-send", is_victim},
    {"spurious-reset", .progress = reset_endpoint},
    {"failed-send", .refuse = fail_send},
    {"endless-close", .closing = never_complete_close},
    {"blocking-close", .closing = never_return_from_close},
    {NULL},
};
