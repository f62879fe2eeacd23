#include "cmd/support/await.h"
#include "cmd/support/request.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"

enum { FLAG_CC = FLAG_OWN, FLAG_WAIT, FLAG_WATCH };

/* Submits the copies, or a lone job if there are none, with one jobspec. */
static int submit(struct cli *cli, const struct request *request,
                  const struct idset *copies, json_t *all_ids,
                  struct error *err)
{
    int first = idset_next(copies, IDSET_NONE);
    AUTO(json) json_t *jobspec = request_jobspec(request, cli, first);
    AUTO(free) char *numbers =
        idset_empty(copies) ? NULL : idset_encode(copies);

    if (request->dry_run) {
        request_print(jobspec, first);
        for (int cc = first; (cc = idset_next(copies, cc)) != IDSET_NONE;)
            request_print(jobspec, cc);
        return 0;
    }
    AUTO(json) json_t *ids =
        request_submit(request, cli, STEAL(jobspec), numbers, err);
    if (!ids)
        return -1;
    for (size_t i = 0; !request->quiet && i < json_array_size(ids); i++)
        puts(JOBID(json_integer_value(json_array_get(ids, i))));
    fflush(stdout);
    return json_array_extend(all_ids, ids);
}

/* A copy that the broker refuses does not stop the others.  Returns the exit
 * code. */
static int submit_each(struct cli *cli, const struct request *request,
                       const struct idset *copies, json_t *ids)
{
    struct error err;
    int exit_code = 0;

    /* If the options are malformed for any copy, none is submitted. */
    IDSET_FOREACH (cc, copies)
        json_decref(request_jobspec(request, cli, cc));
    IDSET_FOREACH (cc, copies) {
        AUTO(idset) struct idset one = {0};
        idset_add(&one, cc);
        if (submit(cli, request, &one, ids, &err) == 0)
            continue;
        complain("copy %d: %s", cc, err.text);
        exit_code = EXIT_FAILURE;
        if (err.code == ECONNRESET)
            break;
    }
    return exit_code;
}

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {0};
    AUTO(idset) struct idset copies = {0};
    AUTO(json) json_t *ids = json_array();
    bool wait = false;
    int exit_code = 0;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        if (key == FLAG_CC &&
            jobspec_decode_copies(&copies, cli->value, &err) < 0)
            die("--cc: %s", err.text);
        if (key < FLAG_OWN)
            request_add(&request, cli);
        wait = wait || key == FLAG_WAIT || key == FLAG_WATCH;
        request.watch = request.watch || key == FLAG_WATCH;
    }
    cli_expect(cli, 1, -1);
    if (!idset_empty(&copies) && request_varies(&request))
        exit_code = submit_each(cli, &request, &copies, ids);
    else
        check(submit(cli, &request, &copies, ids, &err), &err);
    if (request.dry_run || (!wait && !request.wait_event))
        return exit_code;

    struct printer printer = {.label_rank = request.label, .label_job = true};
    struct await_options options = {
        .event = wait ? "clean" : request.wait_event,
        .printer = request.watch ? &printer : NULL,
        .name_exceptions = true,
        .exception_code = -1,
    };
    int worst = await_jobs(cli, ids, &options);
    return worst ? worst : exit_code;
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
