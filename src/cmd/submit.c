#include "cmd/support/await.h"
#include "cmd/support/request.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"

enum { FLAG_CC = FLAG_OWN, FLAG_WAIT, FLAG_WATCH };

/* Submits the copies, or a lone job if there are none, with one jobspec. */
static void submit(struct cli *cli, const struct request *request,
                   const struct idset *copies, json_t *all_ids)
{
    int first = idset_next(copies, IDSET_NONE);
    AUTO(json) json_t *jobspec = request_jobspec(request, cli, first);
    AUTO(free)
    char *numbers = idset_empty(copies) ? NULL : idset_encode(copies);

    if (request->dry_run) {
        request_print(jobspec, first);
        for (int cc = first; (cc = idset_next(copies, cc)) != IDSET_NONE;)
            request_print(jobspec, cc);
        return;
    }
    AUTO(json) json_t *ids = request_submit(cli, STEAL(jobspec), numbers);
    for (size_t i = 0; !request->quiet && i < json_array_size(ids); i++)
        puts(JOBID(json_integer_value(json_array_get(ids, i))));
    fflush(stdout);
    json_array_extend(all_ids, ids);
}

static void submit_each(struct cli *cli, const struct request *request,
                        const struct idset *copies, json_t *ids)
{
    /* If the options are bad for any copy, none is submitted. */
    IDSET_FOREACH (cc, copies)
        json_decref(request_jobspec(request, cli, cc));
    IDSET_FOREACH (cc, copies) {
        AUTO(idset) struct idset one = {0};
        idset_add(&one, cc);
        submit(cli, request, &one, ids);
    }
}

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {0};
    AUTO(idset) struct idset copies = {0};
    AUTO(json) json_t *ids = json_array();
    bool wait = false, watch = false;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        if (key == FLAG_CC &&
            jobspec_decode_copies(&copies, cli->value, &err) < 0)
            die("--cc: %s", err.text);
        if (key < FLAG_OWN)
            request_add(&request, cli);
        wait = wait || key == FLAG_WAIT;
        watch = watch || key == FLAG_WATCH;
    }
    cli_expect(cli, 1, -1);
    if (!idset_empty(&copies) && request_varies(&request))
        submit_each(cli, &request, &copies, ids);
    else
        submit(cli, &request, &copies, ids);
    if (request.dry_run || (!wait && !watch && !request.wait_event))
        return 0;

    struct printer printer = {.label_rank = request.label, .label_job = true};
    return await_jobs(cli, ids,
                      &(struct await_options){
                          .event = wait || watch ? "clean" : request.wait_event,
                          .printer = watch ? &printer : NULL,
                          .name_exceptions = true,
                          .exception_code = -1,
                      });
}

static const struct flag flags[] = {
    {FLAG_CC, "cc", "IDSET",
     "Submit a copy for each number, which replaces {cc}"},
    {FLAG_WAIT, "wait", NULL, "Wait, and exit with the jobs' worst status"},
    {FLAG_WATCH, "watch", NULL, "The same, and show their output"},
    {0},
};

const struct command submit_command = {"submit",
                                       "COMMAND [ARGS...]",
                                       "Queue a job, and print its id",
                                       {request_flags, flags},
                                       .wraps = true,
                                       .run = run};
