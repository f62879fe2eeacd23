#include "modules/jobs/inquiry.h"

static void clear(struct errand *errand)
{
    struct inquiry *inquiry = (struct inquiry *)errand;

    held_release(inquiry->held);
    json_decref(inquiry->notes);
}

static void abandon(void *errand)
{
    errand_destroy(errand);
}

void inquiry_begin(struct jobs *jobs, struct inquiry *inquiry,
                   struct msg *request,
                   void (*resume)(struct errand *errand, struct msg *response),
                   struct msg *question)
{
    inquiry->errand = (struct errand){.resume = resume, .clear = clear};
    inquiry->held = module_hold(jobs->module, request, abandon, inquiry);
    errand_send(jobs, &inquiry->errand, question);
}

struct msg *inquiry_end(struct inquiry *inquiry)
{
    struct msg *request = msg_ref(held_request(inquiry->held));

    held_release(STEAL(inquiry->held));
    return request;
}

json_t *inquiry_rows(struct inquiry *inquiry, struct msg *response)
{
    struct error err;
    json_t *rows;

    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) == 0)
        return rows;
    inquiry_refuse(inquiry, &err);
    return NULL;
}

void inquiry_answer(struct inquiry *inquiry, json_t *json)
{
    struct module *module = inquiry->errand.jobs->module;
    struct msg *request = held_request(inquiry->held);

    module_respond(module, request, json);
    if (request->flags & MSG_STREAMING)
        module_end_stream(module, request);
}

void inquiry_refuse(struct inquiry *inquiry, const struct error *err)
{
    module_respond_error(inquiry->errand.jobs->module,
                         held_request(inquiry->held), err);
}
