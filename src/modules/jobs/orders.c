#include "modules/jobs/orders.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { INPUT_BYTES = 8 << 20, INPUT_PIECES = 4096 };

void orders_clear(struct orders *orders)
{
    for (size_t i = 0; i < orders->count; i++)
        msg_unref(orders->items[i]);
    free(orders->items);
    *orders = (struct orders){0};
}

/* The index of the oldest with this topic, or the count. */
static size_t find(const struct orders *orders, const char *topic)
{
    size_t i = 0;

    while (i < orders->count && !streq(orders->items[i]->topic, topic))
        i++;
    return i;
}

static void drop(struct orders *orders, size_t index)
{
    if (index == orders->count)
        return;
    orders->bytes -= blob_size(orders->items[index]->bulk);
    msg_unref(orders->items[index]);
    memmove(orders->items + index, orders->items + index + 1,
            (--orders->count - index) * sizeof(struct msg *));
}

static void note_input_start(const struct orders *orders, json_t *input)
{
    struct msg *oldest = orders->items[find(orders, "exec.input")];

    json_object_set(input, "from", json_object_get(msg_json(oldest), "offset"));
}

void orders_add(struct orders *orders, struct msg *order)
{
    bool is_input = streq(order->topic, "exec.input");

    if (!is_input)
        drop(orders, find(orders, order->topic));
    orders->items =
        xrealloc(orders->items, orders->count + 1, sizeof(struct msg *));
    orders->items[orders->count++] = msg_ref(order);
    orders->bytes += blob_size(order->bulk);
    while (orders->bytes > INPUT_BYTES || orders->count > INPUT_PIECES)
        drop(orders, find(orders, "exec.input"));
    if (is_input)
        note_input_start(orders, msg_json(order));
}

struct msg *orders_copy(const struct orders *orders, size_t index)
{
    struct msg *order = orders->items[index];
    json_t *json = json_copy(msg_json(order));

    if (streq(order->topic, "exec.input"))
        note_input_start(orders, json);
    return msg_with_bulk(msg_notice(0, order->topic, json),
                         blob_ref(order->bulk));
}
