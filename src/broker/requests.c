#include "broker/requests.h"

#include <uthash.h>

#include "broker/router.h"
#include "common/base/alloc.h"

enum { SENDER_MAX_BYTES = 256 << 20, REQUEST_BYTES = 1024 };

struct held {
    struct sender *sender;
    struct msg *request;
    uint32_t matchtag;
    void (*abandon)(void *arg);
    void *arg;
    size_t bytes;
    UT_hash_handle hh;
};

/* One is here only while it has requests. */
struct sender {
    struct requests *table;
    struct hop hop;
    struct held *held;
    size_t bytes;
    UT_hash_handle hh;
};

static struct sender *find_sender(struct requests *table, const char *id)
{
    struct sender *sender;
    HASH_FIND_STR(table->senders, id, sender);
    return sender;
}

int requests_check_room(struct requests *table, const struct msg *request,
                        struct error *err)
{
    const struct sender *sender = find_sender(table, msg_sender(request));

    if (sender && sender->bytes >= SENDER_MAX_BYTES)
        return fail_code(err, EAGAIN,
                         "too many of this connection's requests await an "
                         "answer (the limit is %d MiB of them)",
                         SENDER_MAX_BYTES >> 20);
    return 0;
}

struct held *requests_add(struct requests *table, struct msg *request,
                          void (*abandon)(void *arg), void *arg)
{
    struct sender *sender = find_sender(table, msg_sender(request));

    if (!sender) {
        sender = xcalloc(1, sizeof(*sender));
        sender->table = table;
        snprintf(sender->hop.id, sizeof(sender->hop.id), "%s",
                 msg_sender(request));
        HASH_ADD_STR(table->senders, hop.id, sender);
    }
    struct held *held = xmalloc(sizeof(*held));
    *held = (struct held){sender, msg_ref(request), request->matchtag, abandon,
                          arg};
    held->bytes =
        REQUEST_BYTES + blob_size(request->text) + blob_size(request->bulk);
    sender->bytes += held->bytes;
    HASH_ADD(hh, sender->held, matchtag, sizeof(held->matchtag), held);
    return held;
}

struct held *requests_find(struct requests *table, const char *id,
                           uint32_t matchtag)
{
    struct sender *sender = find_sender(table, id);
    struct held *held = NULL;

    if (sender)
        HASH_FIND(hh, sender->held, &matchtag, sizeof(matchtag), held);
    return held;
}

struct held *requests_any(struct requests *table)
{
    return table->senders ? table->senders->held : NULL;
}

struct msg *held_request(const struct held *held)
{
    return held->request;
}

void *held_arg(const struct held *held, void (*abandon)(void *arg))
{
    return held && held->abandon == abandon ? held->arg : NULL;
}

void held_release(struct held *held)
{
    if (!held)
        return;
    struct sender *sender = held->sender;
    sender->bytes -= held->bytes;
    HASH_DEL(sender->held, held);
    if (!sender->held) {
        HASH_DEL(sender->table->senders, sender);
        free(sender);
    }
    msg_unref(held->request);
    free(held);
}

void held_abandon(struct held *held)
{
    if (held->abandon)
        held->abandon(held->arg);
    else
        held_release(held);
}

void requests_abandon_sender(struct requests *table, const char *id)
{
    for (struct sender *sender; (sender = find_sender(table, id));)
        held_abandon(sender->held);
}

static bool is_reachable(const struct msg *request, const struct idset *online)
{
    for (size_t i = 0; i < request->nhops; i++) {
        int rank = hop_rank(&request->hops[i]);
        if (rank >= 0 && !idset_has(online, rank))
            return false;
    }
    return true;
}

void requests_abandon_unreachable(struct requests *table,
                                  const struct idset *online)
{
    AUTO(strv) struct strv gone = {0};

    for (struct sender *each = table->senders; each; each = each->hh.next)
        if (!is_reachable(each->held->request, online))
            strv_add(&gone, each->hop.id);
    for (size_t i = 0; i < gone.count; i++)
        requests_abandon_sender(table, gone.items[i]);
}
