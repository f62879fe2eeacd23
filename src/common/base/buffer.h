/* buffer.h - a growing queue of bytes.  A zeroed one is empty and valid. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/base/auto.h"

struct buffer {
    char *data; /* the first byte not yet consumed */
    size_t size;
    char *memory;
    size_t capacity;
};

/* Frees the memory and leaves the buffer empty. */
void buffer_clear(struct buffer *buf);
#define auto_buffer buffer_clear

void buffer_append(struct buffer *buf, const void *data, size_t size);
void buffer_printf(struct buffer *buf, const char *format, ...) PRINTF(2);

/* These two cost a twentieth of buffer_printf, for what every job does. */
void buffer_add_text(struct buffer *buf, const char *text);
void buffer_add_digits(struct buffer *buf, uint64_t number, unsigned base);

void buffer_consume(struct buffer *buf, size_t size);

/* Appends up to `most` bytes from fd.  Returns what read(2) does. */
ssize_t buffer_read(struct buffer *buf, int fd, size_t most);

/* Appends all that is left in fd.  Returns 0, or -1 with errno set. */
int buffer_read_all(struct buffer *buf, int fd);

/* The contents with a NUL after them; borrowed until the buffer changes. */
const char *buffer_string(struct buffer *buf);

/* The same as a string that the caller owns.  Clears the buffer. */
char *buffer_finish(struct buffer *buf);
