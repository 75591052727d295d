/* Stands in for the functions of UCP's worker. */
#include <unistd.h>

#include "tests/shim/backlog.h"

static bool bug_is_busy;
static bool has_connected; /* not so in a process that only asks what UCX can do */

EXPORTED ucs_status_t ucp_worker_create(ucp_context_h context, const ucp_worker_params_t *params,
                                        ucp_worker_h *worker_p)
{
    if (shim_bug->starting)
        shim_bug->starting();
    return REAL(ucp_worker_create)(context, params, worker_p);
}

EXPORTED void ucp_worker_destroy(ucp_worker_h worker)
{
    if (shim_bug->ending && has_connected)
        shim_bug->ending();
    REAL(ucp_worker_destroy)(worker);
}

EXPORTED unsigned ucp_worker_progress(ucp_worker_h worker)
{
    has_connected |= !LIST_EMPTY(&shim_endpoints);
    if (shim_bug->deaf && shim_bug->deaf()) {
        bug_is_busy = true;
        return 0;
    }
    bug_is_busy = shim_bug->progress && shim_bug->progress();

    unsigned sent = backlog_flush();

    return sent + REAL(ucp_worker_progress)(worker);
}

/* No descriptor announces the shim's own work, so the caller has to poll, at a gentle pace. */
EXPORTED ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
    if (backlog_is_empty() && !bug_is_busy)
        return REAL(ucp_worker_arm)(worker);
    usleep(200);
    return UCS_ERR_BUSY;
}
