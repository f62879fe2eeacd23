/* errand.c - work that waits for another module's answer, and that must be
 * freed if the broker shuts down first. */
#include <utlist.h>

#include "modules/jobs/jobs.h"

void errand_destroy(struct errand *errand)
{
    call_cancel(errand->call);
    DL_DELETE(errand->jobs->errands, errand);
    if (errand->clear)
        errand->clear(errand);
    free(errand);
}

static void on_answer(void *arg, struct msg *response)
{
    struct errand *errand = arg;

    errand->call = NULL;
    errand->resume(errand, response);
    if (!errand->call)
        errand_destroy(errand);
}

void errand_send(struct jobs *jobs, struct errand *errand, struct msg *request)
{
    if (!errand->jobs) {
        errand->jobs = jobs;
        DL_APPEND(jobs->errands, errand);
    }
    errand->call = module_call(jobs->module, request, on_answer, errand);
}

struct msg *store_query(const char *statement, json_t *args)
{
    return msg_request(
        0, "store.query",
        xpack("{s:s s:o*}", "statement", statement, "args", args));
}
