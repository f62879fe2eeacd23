/* alloc.h - allocation that aborts instead of failing.
 * Check a size that comes from outside before allocating it. */
#pragma once

#include <stdarg.h>

#include "common/base/auto.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xrealloc(void *p, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *s) NEVER_NULL;
char *xstrndup(const char *s, size_t size) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF(1) NEVER_NULL;
char *xvasprintf(const char *format, va_list args) NEVER_NULL;

/* Returns array with room for element `count`.  The capacity is implied by the
 * count, so every addition to the array must go through here. */
void *xgrow(void *array, size_t count, size_t size) NEVER_NULL;

/* For processes that stream data: keep freed memory for the next chunk rather
 * than have the kernel unmap and zero it each time. */
void alloc_tune_for_streaming(void);
