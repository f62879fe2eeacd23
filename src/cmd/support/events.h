/* events.h - a job's eventlog, as the commands read and print it. */
#pragma once

#include "cmd/command.h"
#include "common/format/eventlog.h"

enum {
    EVENTS_PATH = 'p',
    EVENTS_FORMAT = 'f',
    EVENTS_TIME_FORMAT = 'T',
    EVENTS_HUMAN = 'H',
    EVENTS_COLOR = 'L'
};

extern const struct flag event_flags[];

/* A zeroed one prints the main eventlog as text. */
struct event_style {
    const char *path;
    bool as_json;
    enum { TIME_RAW, TIME_ISO, TIME_OFFSET, TIME_HUMAN } time;
    enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } color;
    double origin; /* the first event's timestamp */
    double dated; /* for TIME_HUMAN, that of the last one shown with its date */
};

/* Takes the option that cli_next has just returned, one of event_flags. */
void event_style_add(struct event_style *style, const struct cli *cli);

/* The eventlog's name in requests. */
const char *event_style_path(const struct event_style *style);

void event_print(struct event_style *style, const struct event *event,
                 FILE *out);

/* Asks for the eventlog as a stream. */
void events_watch(struct client *client, json_int_t id, const char *path,
                  response_fn *callback, void *arg);

/* The same, for the events that an array names, or all if NULL.  Takes it. */
void events_watch_only(struct client *client, json_int_t id, const char *path,
                       json_t *names, response_fn *callback, void *arg);

/* Reads a response of that stream.  False at its end; dies at an error. */
bool events_next(struct msg *response, struct event *event);
