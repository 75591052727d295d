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

/* A smaller change between the two clocks is an error of reading them. */
#define CLOCK_LEAST_STEP 0.02

/* Both at one moment. Their difference changes only when the wall clock steps. */
struct clock_reading {
    double wall, mono;
};

struct clock_reading clock_read(void);

/* The wall clock as it would read had it not stepped since this program started. */
double clock_steady(void);

/* The monotonic time of such a reading. */
double clock_mono_at(double steady);

/* Processes with the same id share a monotonic clock. It is "" if the kernel gives none. */
struct clock_id {
    char text[64];
};

struct clock_id clock_mono_id(void);
