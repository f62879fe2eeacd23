#include "cmd/support/events.h"

#include <time.h>

#include "common/format/logline.h"

const struct flag event_flags[] = {
    {EVENTS_PATH, "path", "NAME", "Read another eventlog: exec or output"},
    {EVENTS_FORMAT, "format", "FORMAT", "text or json"},
    {EVENTS_TIME_FORMAT, "time-format", "FORMAT", "raw, iso, offset or human"},
    {EVENTS_HUMAN, "human", NULL,
     "Show each minute's date, and offsets from it"},
    {EVENTS_COLOR, "color", "[WHEN]", "always, never, or auto (the default)"},
    {0},
};

static int choose(const struct cli *cli, const char *const *names,
                  const char *list)
{
    for (int i = 0; names[i]; i++)
        if (streq(cli->value, names[i]))
            return i;
    die("--%s: '%s' is not one of %s", cli->flag->name, cli->value, list);
}

static const char *full_path(const char *name)
{
    return streq(name, "exec")     ? "guest.exec.eventlog"
           : streq(name, "output") ? "guest.output"
           : streq(name, "input")  ? "guest.input"
                                   : name;
}

void event_style_add(struct event_style *style, const struct cli *cli)
{
    static const char *const formats[] = {"text", "json", NULL};
    static const char *const times[] = {"raw", "iso", "offset", "human", NULL};
    static const char *const whens[] = {"auto", "always", "never", NULL};

    if (cli->flag->key == EVENTS_PATH)
        style->path = full_path(cli->value);
    else if (cli->flag->key == EVENTS_FORMAT)
        style->as_json = choose(cli, formats, "text and json");
    else if (cli->flag->key == EVENTS_HUMAN)
        style->time = TIME_HUMAN;
    else if (cli->flag->key == EVENTS_COLOR)
        style->color = cli->value ? choose(cli, whens, "auto, always and never")
                                  : COLOR_ALWAYS;
    else
        style->time = choose(cli, times, "raw, iso, offset and human");
}

const char *event_style_path(const struct event_style *style)
{
    return style->path ? style->path : "eventlog";
}

/* Returns whether it is a date, which the next lines count from. */
static bool format_time(char *text, size_t size, struct event_style *style,
                        double timestamp)
{
    time_t seconds = (time_t)timestamp;
    struct logline stamped;
    struct tm local;

    if (style->time == TIME_ISO) {
        logline_stamp(&stamped, timestamp, 0, "");
        snprintf(text, size, "%s", stamped.time);
    } else if (style->time != TIME_HUMAN) {
        snprintf(text, size, "%.6f",
                 timestamp - (style->time == TIME_OFFSET ? style->origin : 0));
    } else if (style->dated > 0 && seconds / 60 == (time_t)style->dated / 60) {
        snprintf(text, size, "[%+11.6f]", timestamp - style->dated);
    } else {
        strftime(text, size, "[%b%d %H:%M]", localtime_r(&seconds, &local));
        style->dated = timestamp;
        return true;
    }
    return false;
}

/* colour is an SGR parameter, or NULL. */
static void paint(struct buffer *line, const char *before, const char *colour,
                  const char *text)
{
    if (colour)
        buffer_printf(line, "%s\033[%sm%s\033[0m", before, colour, text);
    else
        buffer_printf(line, "%s%s", before, text);
}

static void write_text(struct buffer *line, struct event_style *style,
                       const struct event *event, bool colour)
{
    char time[64];
    bool dated = format_time(time, sizeof(time), style, event->timestamp);
    bool bad = streq(event->name, "exception");
    const char *key;
    json_t *value;
    AUTO(free) char *title = text_printable(event->name);

    paint(line, "", !colour ? NULL : dated ? "1;32" : "32", time);
    paint(line, " ", !colour ? NULL : bad ? "1;31" : "33", title);
    json_object_foreach (event->context, key, value) {
        AUTO(free) char *name = text_printable(key);
        AUTO(free) char *json = json_print(value);
        AUTO(free) char *text = text_printable(json);
        paint(line, " ", colour ? "34" : NULL, name);
        paint(line, "=", NULL, text);
    }
    buffer_printf(line, "\n");
}

void event_print(struct event_style *style, const struct event *event,
                 FILE *out)
{
    AUTO(buffer) struct buffer line = {0};

    if (style->origin == 0)
        style->origin = event->timestamp;
    if (style->as_json)
        event_encode(&line, event);
    else
        write_text(&line, style, event,
                   style->color == COLOR_ALWAYS ||
                       (style->color == COLOR_AUTO && isatty(fileno(out)) &&
                        !getenv("NO_COLOR")));
    fputs(buffer_string(&line), out);
    fflush(out);
}

void events_watch_only(struct client *client, json_int_t id, const char *path,
                       json_t *names, response_fn *callback, void *arg)
{
    client_stream(
        client,
        msg_request(RANK_ANY, "job-info.eventlog-watch",
                    xpack("{s:I s:o s:i s:o*}", "id", id, "path",
                          json_text(path), "flags", 0, "only", names)),
        callback, arg);
}

void events_watch(struct client *client, json_int_t id, const char *path,
                  response_fn *callback, void *arg)
{
    events_watch_only(client, id, path, NULL, callback, arg);
}

bool events_next(struct msg *response, struct event *event)
{
    struct error err;
    const char *line;

    if (!stream_goes_on(response))
        return false;
    check(msg_unpack(response, &err, "{s:s}", "event", &line), &err);
    check(event_decode(event, &line, &err), &err);
    return true;
}
