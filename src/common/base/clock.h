/* clock.h - the time in seconds. */
#pragma once

#include <stdbool.h>
#include <sys/time.h>
#include <time.h>

static inline double timespec_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline bool timespec_equal(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Since the epoch, in whole microseconds, which a double prints exactly. */
static inline double clock_wall(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long long micros = now.tv_sec * 1000000LL + now.tv_nsec / 1000;
    return (double)micros / 1e6;
}

/* Since some moment; it never goes back. */
static inline double clock_steady(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_seconds(now);
}

static inline double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}
