#include "common/base/clock.h"

#include <sys/stat.h>

#include "common/base/files.h"

static double steady_ahead;

struct clock_reading clock_read(void)
{
    double before, wall, after;
    int tries = 8;

    /* Being preempted between the two clocks would look like a step. */
    do {
        before = clock_mono();
        wall = clock_wall();
        after = clock_mono();
    } while (after - before > 1e-3 && --tries);
    return (struct clock_reading){.wall = wall, .mono = (before + after) / 2};
}

/* Before main, so that a process and those that it forks agree. */
__attribute__((constructor)) static void set_steady_clock(void)
{
    struct clock_reading now = clock_read();

    steady_ahead = now.wall - now.mono;
}

double clock_steady(void)
{
    return clock_mono() + steady_ahead;
}

double clock_mono_at(double steady)
{
    return steady - steady_ahead;
}

struct clock_id clock_mono_id(void)
{
    struct first_line boot = files_line("/proc/sys/kernel/random/boot_id");
    struct stat space = {0};
    struct clock_id id = {""};

    /* A time namespace has a monotonic clock of its own. */
    stat("/proc/self/ns/time", &space);
    if (*boot.text)
        snprintf(id.text, sizeof(id.text), "%.36s/%lu", boot.text, (unsigned long)space.st_ino);
    return id;
}
