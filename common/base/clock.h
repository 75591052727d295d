/* Durations come from the monotonic clock. Wall time is only for stamps that others read. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_mono_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double clock_mono(void)
{
    return clock_mono_ns() / 1e9;
}

static inline double clock_seconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Seconds since the epoch. */
static inline double clock_wall(void)
{
    return clock_seconds(CLOCK_REALTIME);
}
