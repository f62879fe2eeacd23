/* stdio.h - a piece of a standard stream as a JSON object (RFC 24, RFC 42). */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"

struct stdio_piece {
    const char *stream; /* borrowed from the object */
    struct blob *data;  /* the caller's; NULL if there is none */
    bool eof;
};

/* No data means end of file.  Data that is not text goes in base64. */
json_t *stdio_encode(const char *stream, int rank, const char *data,
                     size_t size);

int stdio_decode(struct stdio_piece *piece, json_t *json, struct error *err);
