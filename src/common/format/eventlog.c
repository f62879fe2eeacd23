#include "common/format/eventlog.h"

#include <string.h>

void event_clear(struct event *event)
{
    json_decref(event->json);
    *event = (struct event){0};
}

void event_encode(struct buffer *log, const struct event *event)
{
    AUTO(json) json_t *json =
        xpack("{s:f s:s s:O*}", "timestamp", event->timestamp, "name",
              event->name, "context", event->context);
    AUTO(free) char *line = json_print_ascii(json);

    buffer_printf(log, "%s\n", line);
}

int event_decode(struct event *event, const char **log, struct error *err)
{
    const char *end = strchr(*log, '\n');
    json_error_t why;

    if (!end)
        return fail(err, "malformed event: its line does not end");
    if (!(event->json = json_loadb(*log, end - *log, 0, &why)))
        return fail(err, "malformed event: %s", why.text);
    if (json_take_apart(event->json, "event", err, "{s:F s:s s?o}", "timestamp",
                        &event->timestamp, "name", &event->name, "context",
                        &event->context) < 0)
        return -1;
    if (event->timestamp <= 0)
        return fail(err, "malformed event: its timestamp must be above zero");
    if (event->context && !json_is_object(event->context))
        return fail(err, "malformed event: its context must be an object");
    *log = end + 1;
    return 0;
}
