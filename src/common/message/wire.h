/* wire.h - messages as bytes (RFC 3).
 *
 * Deployed Flux clients differ from the RFC's text in three ways, and we do as
 * they do: the magic is in host byte order, the length counts only the parts,
 * and the topic has no NUL after it. */
#pragma once

#include "common/base/buffer.h"
#include "common/message/msg.h"

/* Room for the largest command line that Linux takes, all of it escaped. */
enum { WIRE_MAX_BYTES = 64 << 20 };

/* Appends one frame. */
void wire_encode(struct buffer *out, struct msg *msg);

/* Reads the frame that starts at data.  Returns its size and sets *msg; or 0 if
 * it is not all there yet; or -1, after which the stream cannot be read on. */
ssize_t wire_decode(struct msg **msg, const char *data, size_t size,
                    struct error *err);
