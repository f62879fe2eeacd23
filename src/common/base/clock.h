/* clock.h - the time in seconds. */
#pragma once

#include <sys/time.h>
#include <time.h>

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
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}
