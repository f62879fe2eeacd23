#include "cmd/support/events.h"

#include "common/format/logline.h"

const struct flag event_flags[] = {
    {EVENTS_PATH, "path", "NAME", "Read another eventlog: exec"},
    {EVENTS_FORMAT, "format", "FORMAT", "text or json"},
    {EVENTS_TIME_FORMAT, "time-format", "FORMAT", "raw, iso or offset"},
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

void event_style_add(struct event_style *style, const struct cli *cli)
{
    static const char *const formats[] = {"text", "json", NULL};
    static const char *const times[] = {"raw", "iso", "offset", NULL};

    if (cli->flag->key == EVENTS_PATH)
        style->path =
            streq(cli->value, "exec") ? "guest.exec.eventlog" : cli->value;
    else if (cli->flag->key == EVENTS_FORMAT)
        style->as_json = choose(cli, formats, "text and json");
    else
        style->time = choose(cli, times, "raw, iso and offset");
}

const char *event_style_path(const struct event_style *style)
{
    return style->path ? style->path : "eventlog";
}

static void write_text(struct buffer *line, const struct event_style *style,
                       const struct event *event)
{
    struct logline stamped;
    const char *key;
    json_t *value;

    logline_stamp(&stamped, event->timestamp, 0, "");
    if (style->time == TIME_ISO)
        buffer_printf(line, "%s", stamped.time);
    else
        buffer_printf(line, "%.6f",
                      event->timestamp -
                          (style->time == TIME_OFFSET ? style->origin : 0));
    buffer_printf(line, " %s", event->name);
    json_object_foreach (event->context, key, value) {
        AUTO(free) char *text = json_print(value);
        buffer_printf(line, " %s=%s", key, text);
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
        write_text(&line, style, event);
    fputs(buffer_string(&line), out);
    fflush(out);
}

void events_watch(struct client *client, json_int_t id, const char *path,
                  response_fn *callback, void *arg)
{
    client_stream(client,
                  msg_request(RANK_ANY, "job-info.eventlog-watch",
                              xpack("{s:I s:o s:i}", "id", id, "path",
                                    json_text(path), "flags", 0)),
                  callback, arg);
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
