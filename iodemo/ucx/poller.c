#include "iodemo/ucx/poller.h"

#include <sched.h>
#include <sys/param.h>

#include "common/base/clock.h"

#define BURST_NS 500000   /* of polling between passes of the loop, each a system call */
#define YIELD_NS 50000    /* without traffic, before others get the core: one may be the peer */
#define LINGER_NS 2000000 /* without traffic, before sleeping; more than libev's slack */
#define NAP_NS 1000000    /* under --poll; libev's least */

/* A yield that takes this long shows that the core is shared. Polling then only gets in the way. */
#define CROWDED_YIELD_NS 500000
#define CROWDED_NS 20000000 /* until polling is tried again */

/* These two only end the loop's sleep. */
static void on_wakeup(struct ev_loop *loop, ev_io *wakeup, int events)
{
}

static void on_alarm(struct ev_loop *loop, ev_timer *alarm, int events)
{
}

static void open_context(struct poller *poller, uint64_t features)
{
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_NAME,
        .features = features | (poller->settings->poll_only ? 0 : UCP_FEATURE_WAKEUP),
        .name = settings_is_client(poller->settings) ? "iodemo_client" : "iodemo_server",
    };
    ucp_context_attr_t attr = {UCP_ATTR_FIELD_MEMORY_TYPES};
    ucs_status_t status = ucp_init(&params, NULL, &poller->context);

    if (status == UCS_OK)
        status = ucp_context_query(poller->context, &attr);
    poller->memory_types = attr.memory_types;
    if (status != UCS_OK)
        die(EXIT_USAGE, "ucp_init() failed: %s; check UCX_TLS and UCX_NET_DEVICES against --info",
            ucs_status_string(status));
}

void poller_open(struct poller *poller, const struct settings *settings, uint64_t features)
{
    ucp_worker_params_t params = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE | UCP_WORKER_PARAM_FIELD_CLIENT_ID,
        .thread_mode = UCS_THREAD_MODE_SINGLE,
        .client_id = settings->client_id.value,
    };
    ucp_worker_attr_t attr = {UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
    int fd = -1;

    *poller = (struct poller){.settings = settings};
    open_context(poller, features);

    ucs_status_t status = ucp_worker_create(poller->context, &params, &poller->ucp);

    if (status == UCS_OK)
        status = ucp_worker_query(poller->ucp, &attr);
    if (status == UCS_OK && settings->wireup == WIREUP_ADDRESS)
        status = ucp_worker_get_address(poller->ucp, &poller->address, &poller->address_length);
    if (status == UCS_OK && !settings->poll_only)
        status = ucp_worker_get_efd(poller->ucp, &fd);
    if (status != UCS_OK)
        die(EXIT_USAGE, "cannot create a UCP worker: %s", ucs_status_string(status));
    poller->max_am_header = attr.max_am_header;
    poller->now = clock_mono_ns();
    ev_io_init(&poller->wakeup, on_wakeup, fd, EV_READ);
    ev_init(&poller->alarm, on_alarm);
}

static bool progress(struct poller *poller)
{
    uint64_t calls = 0;

    while (calls < poller->settings->progress_calls && ucp_worker_progress(poller->ucp))
        calls++;
    poller->now = clock_mono_ns();
    if (calls)
        poller->last_traffic = poller->now;
    return calls;
}

static uint64_t linger_ns(const struct poller *poller)
{
    if (poller->settings->poll_only)
        return LINGER_NS; /* a nap between a request and its reply would cost a millisecond */
    return poller->settings->sleep_on_events || poller->now < poller->crowded_until ? 0 : LINGER_NS;
}

static void yield(struct poller *poller)
{
    sched_yield();

    uint64_t now = clock_mono_ns();

    if (now - poller->now > CROWDED_YIELD_NS)
        poller->crowded_until = now + CROWDED_NS;
}

static bool prepare_sleep(const struct poller *poller)
{
    return poller->settings->poll_only || ucp_worker_arm(poller->ucp) == UCS_OK;
}

/* Polls for a while. Returns whether the loop may sleep, and if so until when. */
static bool poll_burst(struct poller *poller, uint64_t *due)
{
    uint64_t end = clock_mono_ns() + BURST_NS;

    /* Timers may have left work, and the first progress call must come after it. */
    poller->step(poller);
    do {
        bool traffic = progress(poller);

        *due = poller->step(poller);
        if (traffic)
            continue;

        uint64_t quiet = poller->now - poller->last_traffic, linger = linger_ns(poller);
        bool idle = quiet >= linger && *due > poller->now + linger;

        /* A step that called UCP returns 0, so arming is the last call before sleep. */
        if (idle && prepare_sleep(poller))
            return true;
        if (quiet > YIELD_NS)
            yield(poller);
        if (idle)
            poller->kept_awake += clock_mono_ns() - poller->now;
    } while (poller->now < end);
    return false;
}

void poller_turn(struct poller *poller, struct ev_loop *loop)
{
    uint64_t due;

    if (!poll_burst(poller, &due)) {
        /* A watched descriptor would cost the sender a wake-up for each packet. */
        ev_io_stop(loop, &poller->wakeup);
        ev_run(loop, EVRUN_NOWAIT);
        return;
    }

    uint64_t sleep_ns = due - poller->now - linger_ns(poller);

    if (poller->settings->poll_only)
        sleep_ns = MIN(sleep_ns, NAP_NS);
    else
        ev_io_start(loop, &poller->wakeup);
    if (due < FOREVER_NS || poller->settings->poll_only) {
        ev_now_update(loop);
        ev_timer_set(&poller->alarm, (double)sleep_ns / 1e9, 0);
        ev_timer_start(loop, &poller->alarm);
    }
    ev_run(loop, EVRUN_ONCE);
    ev_timer_stop(loop, &poller->alarm);
}

void poller_close(struct poller *poller)
{
    if (poller->address)
        ucp_worker_release_address(poller->ucp, poller->address);
    ucp_worker_destroy(poller->ucp);
}
