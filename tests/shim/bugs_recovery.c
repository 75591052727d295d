/* Bugs that leave the process worse off after it has reconnected, and print nothing. */
#include <math.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "tests/shim/backlog.h"

#define LEAKED_BYTES (256 << 10)
#define SLOWDOWN 5
#define PAUSE_SECONDS 0.2 /* a longer gap between sends is an outage, not the pace of traffic */

/* As with a registered region, the pages are resident. */
static void leak_memory(struct endpoint *endpoint)
{
    if (endpoint->replacement &&
        mmap(NULL, LEAKED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
             -1, 0) != MAP_FAILED)
        shim_prove("reconnect", LEAKED_BYTES);
}

static void leak_descriptor(struct endpoint *endpoint)
{
    if (endpoint->replacement && eventfd(0, EFD_CLOEXEC) >= 0)
        shim_prove("reconnect", 0);
}

/* Of what a working endpoint needs, the first failure has left only enough for one. */
static void starve_second_endpoint(struct endpoint *endpoint)
{
    struct endpoint *other;

    LIST_FOREACH(other, &shim_endpoints, link)
        endpoint->afflicted |= other != endpoint && other->replacement && !other->afflicted;
    if (endpoint->afflicted)
        shim_prove("reconnect", 0);
}

static bool send_nowhere(const struct send *send)
{
    return send->endpoint->afflicted && shim_size_fits(send->header_length + send->length);
}

/* New endpoints share a lane that carries a fifth of what the first ones did. */
static bool send_slowly(const struct send *send)
{
    static double bytes, seconds, last_send, lane_free;
    double now = clock_mono(), length = (double)(send->header_length + send->length);

    if (!send->endpoint->replacement) {
        bytes += length;
        seconds += now - last_send < PAUSE_SECONDS ? now - last_send : 0;
        last_send = now;
        return false;
    }
    if (!lane_free)
        shim_prove(send_path(send), (size_t)(bytes / seconds / SLOWDOWN));
    lane_free = fmax(lane_free, now) + length * SLOWDOWN * seconds / bytes;
    backlog_add(send)->due = lane_free;
    return true;
}

const struct bug recovery_bugs[] = {
    {"memory-leak", .created = leak_memory},
    {"descriptor-leak", .created = leak_descriptor},
    {"one-never-recovers", send_nowhere, .created = starve_second_endpoint},
    {"slow-after-recovery", send_slowly},
    {NULL},
};
