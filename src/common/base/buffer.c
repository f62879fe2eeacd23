#include "common/base/buffer.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"

/* An emptied buffer keeps this much, so that a burst is not held for ever. */
enum { KEPT_BYTES = 2 << 20, LEAST_BYTES = 56 };

void buffer_clear(struct buffer *buf)
{
    free(buf->memory);
    *buf = (struct buffer){0};
}

/* Returns the end of the contents, with room for `size` more bytes. */
static char *reserve(struct buffer *buf, size_t size)
{
    size_t consumed = buf->memory ? (size_t)(buf->data - buf->memory) : 0;
    size_t needed = buf->size + size;

    if (buf->memory && consumed + needed <= buf->capacity)
        return buf->data + buf->size;
    if (consumed > 0)
        memmove(buf->memory, buf->data, buf->size);
    /* Leave as much spare as was moved, or the moves would be quadratic. */
    if (!buf->memory || needed + buf->size > buf->capacity) {
        buf->capacity = MAX(needed + buf->size, LEAST_BYTES);
        buf->memory = xrealloc(buf->memory, buf->capacity, 1);
    }
    buf->data = buf->memory;
    return buf->data + buf->size;
}

void buffer_append(struct buffer *buf, const void *data, size_t size)
{
    if (size == 0)
        return;
    memcpy(reserve(buf, size), data, size);
    buf->size += size;
}

void buffer_printf(struct buffer *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    buffer_add_text(buf, text);
}

void buffer_add_text(struct buffer *buf, const char *text)
{
    buffer_append(buf, text, strlen(text));
}

void buffer_add_digits(struct buffer *buf, uint64_t number, unsigned base)
{
    char digits[64], *end = digits + sizeof(digits), *first = end;

    do
        *--first = "0123456789abcdef"[number % base];
    while ((number /= base) > 0);
    buffer_append(buf, first, end - first);
}

void buffer_consume(struct buffer *buf, size_t size)
{
    assert(size <= buf->size);
    buf->size -= size;
    if (buf->size > 0)
        buf->data += size;
    else if (buf->capacity > KEPT_BYTES)
        buffer_clear(buf);
    else
        buf->data = buf->memory;
}

ssize_t buffer_read(struct buffer *buf, int fd, size_t most)
{
    ssize_t count = read(fd, reserve(buf, most), most);
    if (count > 0)
        buf->size += count;
    return count;
}

int buffer_read_all(struct buffer *buf, int fd)
{
    ssize_t count;

    while ((count = buffer_read(buf, fd, BUFSIZ)) > 0)
        continue;
    return (int)count;
}

const char *buffer_string(struct buffer *buf)
{
    *reserve(buf, 1) = '\0';
    return buf->data;
}

char *buffer_finish(struct buffer *buf)
{
    char *text = xstrdup(buffer_string(buf));
    buffer_clear(buf);
    return text;
}
