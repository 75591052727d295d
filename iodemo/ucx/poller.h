/*
 * The UCP worker beside the libev loop. It polls while there is traffic and sleeps when there is
 * none; under -e, or on a core that others want, it sleeps as soon as it can.
 *
 * To be woken it needs UCP_FEATURE_WAKEUP, and UCX then picks only lanes that have events. Under
 * --poll it does without, and naps between looks where it would have slept.
 */
#pragma once

#include <ev.h>
#include <ucp/api/ucp.h>

#include "iodemo/process/settings.h"

struct poller {
    ucp_context_h context;
    ucp_worker_h ucp;
    size_t max_am_header;
    ucp_address_t *address; /* under --wireup address */
    size_t address_length;
    uint64_t memory_types; /* a bit for each ucs_memory_type_t */
    uint64_t kept_awake;   /* ns so far for which it was idle, and UCX would not let it sleep */
    uint64_t now;          /* monotonic ns, read after each progress call */

    /*
     * Runs after each progress call, outside UCX. Returns when it next needs to run, traffic or no
     * traffic: 0 for at once, FOREVER_NS for never.
     */
    uint64_t (*step)(struct poller *poller);

    const struct settings *settings;
    uint64_t last_traffic, crowded_until;
    ev_io wakeup;
    ev_timer alarm;
};

/* Makes a context and a worker, or exits. */
void poller_open(struct poller *poller, const struct settings *settings, uint64_t features);

/* Polls for a while, and then gives the loop one pass, in which it may sleep. Set `step` first. */
void poller_turn(struct poller *poller, struct ev_loop *loop);

/* Destroys the worker, and leaves the context to the caller, who may have memory to unmap. */
void poller_close(struct poller *poller);
