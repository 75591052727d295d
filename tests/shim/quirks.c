/* No bugs: what a correct library may do on a big machine. Each takes SHIM_AMOUNT seconds. */
#include <unistd.h>

#include "common/base/clock.h"
#include "tests/shim/shim.h"

/* As registering or unregistering much memory does. */
static void take_long(void)
{
    double end = clock_mono() + shim_amount(4);

    shim_prove("wait", 0);
    while (clock_mono() < end)
        usleep(10000);
}

const struct bug quirks[] = {
    {"slow-start", .starting = take_long},
    {"slow-clean-up", .ending = take_long},
    {NULL},
};
