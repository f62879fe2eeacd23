/* follow.c - a job's output for our own clients, as records.
 *
 *     job-io.watch   id, window, tail  ->  a stream of records, as the bulk
 *     job-io.credit  matchtag, bytes: the reader has dealt with this many
 *
 * If there is anything unusual to say, the first response has no bulk but
 * "input" (false if the job takes none), "interactive" and "backlog", the bytes
 * that were there before the request.  "tail" asks for that in any case. */
#include "common/base/alloc.h"
#include "common/format/ioplan.h"
#include "modules/jobs/jobs.h"

struct follower {
    struct module *module;
    struct held *held;
    struct reader *reader;
};

static void abandon(void *arg)
{
    struct follower *follower = arg;

    reader_cancel(follower->reader);
    held_release(follower->held);
    free(follower);
}

static void take(void *arg, struct blob *bytes)
{
    struct follower *follower = arg;

    module_send(follower->module,
                msg_with_bulk(msg_response(held_request(follower->held), NULL),
                              blob_ref(bytes)));
}

static void end(void *arg, const struct error *why)
{
    struct follower *follower = arg;

    if (why)
        module_respond_error(follower->module, held_request(follower->held),
                             why);
    else
        module_end_stream(follower->module, held_request(follower->held));
    follower->reader = NULL;
    abandon(follower);
}

static int watch(struct jobs *jobs, struct job *job, struct msg *request,
                 struct error *err)
{
    static const struct reader_ops ops = {take, end, .live = true};
    json_int_t window;
    int tail = false;

    if (msg_unpack(request, err, "{s:I s?b}", "window", &window, "tail",
                   &tail) < 0)
        return -1;
    if (window < 1 || window > READER_WINDOW_MAX)
        return fail(err, "the window must be from 1 to %d bytes",
                    READER_WINDOW_MAX);

    struct follower *follower = xmalloc(sizeof(*follower));
    *follower = (struct follower){
        jobs->module, module_hold(jobs->module, request, abandon, follower),
        reader_create(jobs, job, msg_sender(request), &ops, follower)};
    bool input = job_takes_input(job);
    bool interactive = io_is_interactive(job_shell_options(job));
    if (tail || interactive || !input)
        module_respond(jobs->module, request,
                       xpack("{s:b s:b s:I}", "input", input, "interactive",
                             interactive, "backlog",
                             (json_int_t)reader_backlog(follower->reader)));
    reader_credit(follower->reader, window);
    return 0;
}

static int on_watch(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, watch, err);
}

static int on_credit(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    struct follower *follower =
        module_find_held(jobs->module, request, abandon);
    json_int_t bytes;

    if (msg_unpack(request, err, "{s:I}", "bytes", &bytes) < 0)
        return -1;
    if (follower && bytes > 0)
        reader_credit(follower->reader, bytes);
    return 0;
}

const struct handler output_handlers[] = {
    {"job-io.watch", on_watch, HANDLER_STREAMING},
    {"job-io.credit", on_credit},
    {"job-exec.output", on_shell_output, HANDLER_INTERNAL},
    {0},
};
