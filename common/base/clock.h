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

/* Seconds since the epoch. */
static inline double clock_wall(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}
