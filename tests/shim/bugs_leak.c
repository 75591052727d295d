/*
 * Leaks of SHIM_AMOUNT bytes or descriptors: with each reconnect, or in each second. One that goes
 * with messages takes as much from each as gives that amount in a second of healthy traffic.
 * The proof's `length` is the total so far.
 */
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "tests/shim/pace.h"
#include "tests/shim/shim.h"

#define PROOF_SECONDS 0.1

struct resource {
    bool (*take)(size_t amount);
    size_t unit;
    size_t most;                    /* the leak ends before it harms the machine */
    double by_reconnect, by_second; /* if there is no SHIM_AMOUNT */
};

/* As with a registered region, the pages are resident. */
static bool take_memory(size_t bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
                0) != MAP_FAILED;
}

static bool take_descriptor(size_t count)
{
    return eventfd(0, EFD_CLOEXEC) >= 0;
}

static const struct resource memory = {take_memory, 16 << 10, 1 << 30, 256 << 10, 16 << 20};
static const struct resource descriptors = {take_descriptor, 1, 900, 1, 20};

static void leak(const struct resource *resource, double amount)
{
    static double owed, next_proof;
    static size_t total;

    owed += amount;
    while ((double)(total + resource->unit) <= owed && total < resource->most &&
           resource->take(resource->unit))
        total += resource->unit;
    if (total && clock_mono() >= next_proof) {
        next_proof = clock_mono() + PROOF_SECONDS;
        shim_prove("leak", total);
    }
}

static void leak_by_reconnect(const struct resource *resource, const struct endpoint *endpoint)
{
    if (endpoint->replacement && shim_has_begun())
        leak(resource, shim_amount(resource->by_reconnect));
}

static bool leak_by_message(const struct resource *resource)
{
    if (shim_has_begun() && pace_healthy())
        leak(resource, shim_amount(resource->by_second) / pace_healthy());
    else
        pace_count();
    return false;
}

static bool leak_by_time(const struct resource *resource)
{
    static double last;
    double now = clock_mono();

    if (last && shim_has_begun())
        leak(resource, shim_amount(resource->by_second) * (now - last));
    last = now;
    return false;
}

static void leak_memory_by_reconnect(struct endpoint *endpoint)
{
    leak_by_reconnect(&memory, endpoint);
}

static void leak_descriptors_by_reconnect(struct endpoint *endpoint)
{
    leak_by_reconnect(&descriptors, endpoint);
}

static bool leak_memory_by_message(const struct send *send)
{
    return leak_by_message(&memory);
}

static bool leak_descriptors_by_message(const struct send *send)
{
    return leak_by_message(&descriptors);
}

static bool leak_memory_by_time(void)
{
    return leak_by_time(&memory);
}

static bool leak_descriptors_by_time(void)
{
    return leak_by_time(&descriptors);
}

const struct bug leak_bugs[] = {
    {"memory-leak", .created = leak_memory_by_reconnect},
    {"descriptor-leak", .created = leak_descriptors_by_reconnect},
    {"memory-leak-by-message", leak_memory_by_message},
    {"descriptor-leak-by-message", leak_descriptors_by_message},
    {"memory-leak-by-time", .progress = leak_memory_by_time},
    {"descriptor-leak-by-time", .progress = leak_descriptors_by_time},
    {NULL},
};
