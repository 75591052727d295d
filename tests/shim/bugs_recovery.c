/* Bugs that leave the process unable to reconnect, and print nothing. */
#include "tests/shim/shim.h"

/* Of what a working endpoint needs, the first failure has left only enough for one. */
static void starve_second_endpoint(struct endpoint *endpoint)
{
    struct endpoint *other;

    if (!shim_has_begun())
        return;
    LIST_FOREACH(other, &shim_endpoints, link)
        endpoint->afflicted |= other != endpoint && other->replacement && !other->afflicted;
    if (endpoint->afflicted)
        shim_prove("reconnect", 0);
}

static void starve_every_endpoint(struct endpoint *endpoint)
{
    endpoint->afflicted = endpoint->replacement && shim_has_begun();
    if (endpoint->afflicted)
        shim_prove("reconnect", 0);
}

static bool send_nowhere(const struct send *send)
{
    return send->endpoint->afflicted && shim_size_fits(send->header_length + send->length);
}

const struct bug recovery_bugs[] = {
    {"one-never-recovers", send_nowhere, .created = starve_second_endpoint},
    {"none-recovers", send_nowhere, .created = starve_every_endpoint},
    {NULL},
};
