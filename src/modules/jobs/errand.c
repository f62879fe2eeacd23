#include "modules/jobs/errand.h"

#include <utlist.h>

#include "modules/jobs/jobs.h"

void errand_enlist(struct jobs *jobs, struct errand *errand)
{
    errand->jobs = jobs;
    DL_APPEND(jobs->errands, errand);
}

void errand_delist(struct errand *errand)
{
    DL_DELETE(errand->jobs->errands, errand);
}

void errand_destroy(struct errand *errand)
{
    call_cancel(errand->call);
    errand_delist(errand);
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
    if (!errand->jobs)
        errand_enlist(jobs, errand);
    errand->call = module_call(jobs->module, request, on_answer, errand);
}

void store_tell(struct jobs *jobs, struct msg *request)
{
    request->flags |= MSG_NORESPONSE;
    module_send(jobs->module, request);
}
