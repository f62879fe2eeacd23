/* store.h - requests to the broker's store module, which only modules may
 * make.  modules/store/store.c has the protocol. */
#pragma once

#include "common/message/msg.h"

/* Takes args, which may be NULL. */
static inline struct msg *store_query(const char *statement, json_t *args)
{
    return msg_request(
        0, "store.query",
        xpack("{s:s s:o*}", "statement", statement, "args", args));
}

/* Has the store keep a write that its disk does not take, and answer when it
 * does.  Returns query. */
static inline struct msg *store_keep(struct msg *query)
{
    json_object_set_new(query->json, "keep", json_true());
    return query;
}

/* Lets a kept write wait on the slate for another's commit.  Returns query. */
static inline struct msg *store_slate(struct msg *query)
{
    json_object_set_new(query->json, "slate", json_true());
    return query;
}

/* For the store.sync behind a change that has taken effect already. */
static inline int store_check_sync(struct msg *response, struct error *err)
{
    if (msg_check(response, err) == 0)
        return 0;
    return fail_code(
        err, err->code,
        "it is done, but will not survive a restart until it is stored: %s",
        err->text);
}
