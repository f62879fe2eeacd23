#include "modules/exec/gathering.h"

#include <utlist.h>

#include "common/base/alloc.h"
#include "common/message/exec.h"

void gatherings_pass(struct gatherings *gatherings, json_int_t barrier)
{
    struct gathering *each, *next;

    LL_FOREACH_SAFE (gatherings->open, each, next) {
        if (each->barrier > barrier)
            continue;
        LL_DELETE(gatherings->open, each);
        idset_clear(&each->absent);
        buffer_clear(&each->data);
        free(each);
    }
    gatherings->passed = barrier + 1;
}

void gatherings_clear(struct gatherings *gatherings)
{
    gatherings_pass(gatherings, INT64_MAX - 1);
}

int gatherings_add(struct gatherings *gatherings, const struct idset *all,
                   const struct idset *some, struct msg *msg,
                   const struct gathering **full, struct error *err)
{
    struct gathering *gathering;
    json_int_t barrier;
    int protocol;

    *full = NULL;
    if (msg_unpack(msg, err, "{s:I s:i}", "barrier", &barrier, "protocol",
                   &protocol) < 0)
        return -1;
    if (barrier < gatherings->passed)
        return 0;
    LL_SEARCH_SCALAR(gatherings->open, gathering, barrier, barrier);
    if (!gathering) {
        gathering = xmalloc(sizeof(*gathering));
        *gathering = (struct gathering){barrier, protocol};
        idset_assign(&gathering->absent, all);
        LL_PREPEND(gatherings->open, gathering);
    }
    if (!idset_has(&gathering->absent, idset_next(some, IDSET_NONE)))
        return 0;
    if (protocol != gathering->protocol)
        return fail(err, EXEC_BARRIER_MIXED);
    if (gathering->data.size + blob_size(msg->bulk) > EXEC_BARRIER_MAX)
        return fail(err, EXEC_BARRIER_TOO_LARGE);
    buffer_append(&gathering->data, blob_data(msg->bulk), blob_size(msg->bulk));
    idset_subtract(&gathering->absent, some);
    if (idset_empty(&gathering->absent))
        *full = gathering;
    return 0;
}
