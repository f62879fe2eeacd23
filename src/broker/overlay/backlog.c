#include "broker/overlay/backlog.h"

static size_t weigh(struct msg *event)
{
    return blob_size(msg_text(event)) + blob_size(event->bulk);
}

static void drop_oldest(struct backlog *backlog)
{
    AUTO(msg) struct msg *oldest = backlog->events[backlog->first];

    backlog->bytes -= weigh(oldest);
    backlog->first = (backlog->first + 1) % BACKLOG_EVENTS;
    backlog->count--;
}

void backlog_clear(struct backlog *backlog)
{
    while (backlog->count > 0)
        drop_oldest(backlog);
}

void backlog_add(struct backlog *backlog, struct msg *event)
{
    if (backlog->count == BACKLOG_EVENTS)
        drop_oldest(backlog);
    backlog->events[(backlog->first + backlog->count++) % BACKLOG_EVENTS] =
        msg_ref(event);
    backlog->bytes += weigh(event);
    while (backlog->bytes > BACKLOG_BYTES)
        drop_oldest(backlog);
}

struct msg *backlog_get(const struct backlog *backlog, size_t index)
{
    return index < backlog->count
               ? backlog->events[(backlog->first + index) % BACKLOG_EVENTS]
               : NULL;
}
