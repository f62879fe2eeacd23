/* bequest.c - the lists of jobs that child instances leave as they end.
 *
 *     job-list.bequeath  id, path, page; the page is the bulk
 *     job-list.bequest   id, path, page  ->  the page as the bulk, or ENOENT
 *
 * id is the child's job here.  path is "" for the child's own jobs, and "/ID"
 * more for each level below.  Pages count from 0, and each is the JSON
 *
 *     {"more": whether another follows, "jobs": [ATTRIBUTES, ...]}
 *
 * where the first job is whole and each other is a delta (format/delta.h).
 * Only `flux` reads pages, so a child's history costs this broker little. */
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/inquiry.h"

static int unpack_key(struct msg *request, json_int_t *id, json_t **key,
                      struct error *err)
{
    const char *path;
    int page;

    if (msg_unpack(request, err, "{s:I s:s s:i}", "id", id, "path", &path,
                   "page", &page) < 0)
        return -1;
    *key = xpack("[I s i]", *id, path, page);
    return 0;
}

static void on_stored(struct errand *errand, struct msg *response)
{
    struct inquiry *inquiry = (struct inquiry *)errand;

    if (inquiry_rows(inquiry, response))
        inquiry_answer(inquiry, NULL);
}

static int on_bequeath(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    AUTO(json) json_t *key = NULL;
    json_int_t id;

    if (unpack_key(request, &id, &key, err) < 0)
        return -1;
    struct job *job = jobs_find(jobs, id);
    if (!job || !job->run)
        return fail_code(err, ENOENT, "%s: job is not running", JOBID(id));
    if (blob_size(request->bulk) == 0)
        return fail(err, "the page is missing");
    AUTO(json) json_t *first = xpack("[I s i]", id, "", 0);
    if (job->history.attempt > 0 && json_equal(key, first))
        store_tell(jobs, store_query("bequest.forget", xpack("[I]", id)));
    inquiry_begin(jobs, xcalloc(1, sizeof(struct inquiry)), request, on_stored,
                  msg_with_bulk(store_query("bequest.put", STEAL(key)),
                                blob_ref(request->bulk)));
    return 0;
}

static void on_fetched(struct errand *errand, struct msg *response)
{
    struct inquiry *inquiry = (struct inquiry *)errand;

    if (!inquiry_rows(inquiry, response))
        return;
    if (!response->bulk)
        inquiry_refuse(inquiry,
                       &(struct error){ENOENT, "there is no such page"});
    else
        module_send(errand->jobs->module,
                    msg_with_bulk(msg_response(held_request(inquiry->held),
                                               json_object()),
                                  blob_ref(response->bulk)));
}

static int on_bequest(void *self, struct msg *request, struct error *err)
{
    json_int_t id;
    json_t *key;

    if (unpack_key(request, &id, &key, err) < 0)
        return -1;
    inquiry_begin(self, xcalloc(1, sizeof(struct inquiry)), request, on_fetched,
                  store_query("bequest.get", key));
    return 0;
}

const struct handler bequest_handlers[] = {
    {"job-list.bequeath", on_bequeath},
    {"job-list.bequest", on_bequest},
    {0},
};
