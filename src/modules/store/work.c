#include "modules/store/work.h"

#include "common/base/alloc.h"
#include "common/message/store.h"

struct work *work_create_write(const char *statement, json_t *args,
                               struct blob *bulk)
{
    struct msg *request = msg_with_bulk(store_query(statement, args), bulk);
    struct work *work = xmalloc(sizeof(*work));

    request->flags |= MSG_NORESPONSE;
    *work = (struct work){WORK_QUERY, request,
                          json_string_at(request->json, "statement"), args,
                          .keep = true};
    return work;
}

void work_destroy(struct work *work)
{
    json_decref(work->rows);
    blob_unref(work->bytes);
    free(work->failure);
    msg_unref(work->request);
    free(work);
}
