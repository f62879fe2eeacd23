/* preview.c - what a job would be given, for --do-not-launch.
 *
 *     job-ingest.preview  jobspec  ->  R
 *
 * The jobspec is admitted to its queue like any other, since that may limit it
 * to some nodes, and then forgotten. */
#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"

struct preview {
    struct errand errand;
    struct msg *request;
};

static void clear(struct errand *errand)
{
    msg_unref(((struct preview *)errand)->request);
}

static void on_answer(struct errand *errand, struct msg *response)
{
    struct msg *request = ((struct preview *)errand)->request;
    struct error err;

    if (msg_check(response, &err) < 0)
        module_respond_error(errand->jobs->module, request, &err);
    else
        module_respond(errand->jobs->module, request,
                       json_incref(msg_json(response)));
}

int on_job_preview(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    struct spec *spec;
    json_t *jobspec;

    if (msg_unpack(request, err, "{s:o}", "jobspec", &jobspec) < 0 ||
        queues_admit(jobs, jobspec, err) < 0 ||
        !(spec = spec_create(jobs, jobspec, err)))
        return -1;
    struct preview *preview = xmalloc(sizeof(*preview));
    *preview = (struct preview){{.resume = on_answer, .clear = clear},
                                msg_ref(request)};
    errand_send(jobs, &preview->errand,
                msg_request(0, "sched.preview", queues_request(jobs, spec)));
    spec_unref(spec);
    return 0;
}
