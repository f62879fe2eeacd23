/* auto.h - cleanup at the end of a scope, so that errors need no goto.
 *
 * Always initialize an AUTO variable, and never hold one across a Lua call
 * that can raise: longjmp skips cleanups. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define AUTO(name) __attribute__((cleanup(auto_##name)))

#define DEFINE_AUTO(name, type, destroy)                                       \
    static inline void auto_##name(type *p)                                    \
    {                                                                          \
        int saved = errno;                                                     \
        if (*p)                                                                \
            destroy(*p);                                                       \
        errno = saved;                                                         \
    }

/* Yields p and clears it, which hands its ownership on. */
#define STEAL(p)                                                               \
    ({                                                                         \
        __typeof__(p) stolen_ = (p);                                           \
        (p) = NULL;                                                            \
        stolen_;                                                               \
    })

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_arg)                                                     \
    __attribute__((format(printf, format_arg, (format_arg) + 1)))

DEFINE_AUTO(file, FILE *, fclose)

static inline void auto_free(void *p)
{
    free(*(void **)p);
}

/* Closes *fd unless it is -1, and sets it to -1. */
static inline void auto_fd(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}
