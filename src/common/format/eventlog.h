/* eventlog.h - a log of events, one JSON object a line (RFC 18). */
#pragma once

#include "common/base/buffer.h"
#include "common/base/json.h"

/* The fields are borrowed, from `json` if it was decoded. */
struct event {
    double timestamp;
    const char *name;
    json_t *context; /* an object, or NULL */
    json_t *json;
};

void event_clear(struct event *event);
#define auto_event event_clear

/* Appends one line. */
void event_encode(struct buffer *log, const struct event *event);

/* Reads the line at *log into a zeroed event, and moves *log past it. */
int event_decode(struct event *event, const char **log, struct error *err);
