#include "common/base/alloc.h"

#include <malloc.h>
#include <string.h>

static void *checked(void *p)
{
    if (!p) {
        fputs("flux: out of memory\n", stderr);
        abort();
    }
    return p;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xrealloc(void *p, size_t count, size_t size)
{
    return checked(reallocarray(p, count ? count : 1, size));
}

char *xstrdup(const char *s)
{
    return checked(strdup(s));
}

char *xstrndup(const char *s, size_t size)
{
    return checked(strndup(s, size));
}

char *xvasprintf(const char *format, va_list args)
{
    char *s;
    return checked(vasprintf(&s, format, args) < 0 ? NULL : s);
}

char *xasprintf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *s = xvasprintf(format, args);
    va_end(args);
    return s;
}

void *xgrow(void *array, size_t count, size_t size)
{
    enum { FIRST = 4 };

    if (count == 0)
        return xrealloc(array, FIRST, size);
    if (count >= FIRST && (count & (count - 1)) == 0)
        return xrealloc(array, 2 * count, size);
    return array;
}

void alloc_tune_for_streaming(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}
