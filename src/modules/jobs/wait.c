/* wait.c - waiting for jobs as wait(2) does for processes.
 *
 *     job-manager.wait  id, or -1 for any  ->  id, success, errstr
 *
 * Any job can be waited for by its id.  Only the waitable ones count as "any",
 * each once, so their results are kept until somebody has had them. */
#include <signal.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "modules/jobs/jobs.h"

enum { FLAG_WAITABLE = 4, ANY_JOB = -1 };

struct result {
    json_int_t id;
    char *failure; /* NULL if it succeeded */
    UT_hash_handle hh;
};

/* Those who wait for one job, or for any. */
struct line {
    struct waiters *waiters;
    json_int_t id;
    struct waiter *first;
    UT_hash_handle hh;
};

struct waiter {
    struct line *line;
    struct held *held;
    struct waiter *prev, *next;
};

struct waiters {
    struct line *lines;     /* by id */
    struct result *results; /* by id, and oldest first */
    size_t expected;        /* active jobs that are waitable */
};

struct waiters *waiters_create(void)
{
    return xcalloc(1, sizeof(struct waiters));
}

static void drop_result(struct waiters *waiters, struct result *result)
{
    HASH_DEL(waiters->results, result);
    free(result->failure);
    free(result);
}

void waiters_destroy(struct waiters *waiters)
{
    while (waiters->results)
        drop_result(waiters, waiters->results);
    free(waiters);
}

static struct line *find_line(struct waiters *waiters, json_int_t id)
{
    struct line *line;

    HASH_FIND(hh, waiters->lines, &id, sizeof(id), line);
    return line;
}

static void drop_waiter(void *arg)
{
    struct waiter *waiter = arg;
    struct line *line = waiter->line;

    DL_DELETE(line->first, waiter);
    held_release(waiter->held);
    free(waiter);
    if (!line->first) {
        HASH_DEL(line->waiters->lines, line);
        free(line);
    }
}

static int add_waiter(struct jobs *jobs, json_int_t id, struct msg *request)
{
    struct waiter *waiter = xcalloc(1, sizeof(*waiter));

    if (!(waiter->line = find_line(jobs->waiters, id))) {
        waiter->line = xmalloc(sizeof(struct line));
        *waiter->line = (struct line){jobs->waiters, id};
        HASH_ADD(hh, jobs->waiters->lines, id, sizeof(id), waiter->line);
    }
    waiter->held = module_hold(jobs->module, request, drop_waiter, waiter);
    DL_APPEND(waiter->line->first, waiter);
    return 0;
}

static bool is_waitable(const struct job *job)
{
    return json_integer_value(
               history_value(&job->history, EVENT_SUBMIT, "flags")) &
           FLAG_WAITABLE;
}

static char *describe_failure(const struct history *history)
{
    if (history_result(history) == JOB_COMPLETED)
        return NULL;
    if (history_find(history, EVENT_FATAL))
        return xasprintf(
            "Fatal exception type=%s %s",
            json_string_value(history_value(history, EVENT_FATAL, "type")),
            json_string_value(history_value(history, EVENT_FATAL, "note")));

    int code = process_exit_code((int)json_integer_value(
        history_value(history, EVENT_FINISH, "status")));
    return code > 128 && code < 128 + NSIG
               ? xasprintf("task(s) %s", strsignal(code - 128))
               : xasprintf("task(s) exited with exit code %d", code);
}

static int respond(struct jobs *jobs, struct msg *request, json_int_t id,
                   const char *failure)
{
    return module_respond(jobs->module, request,
                          xpack("{s:I s:b s:s}", "id", id, "success", !failure,
                                "errstr", failure ? failure : ""));
}

static int none_left(struct error *err)
{
    return fail_code(err, ECHILD, "there are no more waitable jobs");
}

void waiters_expect(struct waiters *waiters, const struct job *job)
{
    waiters->expected += is_waitable(job);
}

/* Answers the first in a line.  False if there is nobody. */
static bool serve(struct jobs *jobs, json_int_t awaited, json_int_t id,
                  const char *failure)
{
    struct line *line = find_line(jobs->waiters, awaited);

    if (!line)
        return false;
    respond(jobs, held_request(line->first->held), id, failure);
    drop_waiter(line->first);
    return true;
}

void waiters_notify(struct jobs *jobs, const struct job *job)
{
    struct waiters *waiters = jobs->waiters;
    bool taken = false;
    struct error err;

    if (!waiters->lines && !is_waitable(job))
        return;
    AUTO(free) char *failure = describe_failure(&job->history);
    while (serve(jobs, job->id, job->id, failure))
        taken = true;
    if (!is_waitable(job))
        return;
    if (!taken && !job->refused && !serve(jobs, ANY_JOB, job->id, failure)) {
        struct result *result = xmalloc(sizeof(*result));
        *result = (struct result){job->id, STEAL(failure)};
        HASH_ADD(hh, waiters->results, id, sizeof(result->id), result);
    }
    if (--waiters->expected > 0)
        return;
    none_left(&err);
    for (struct line *line; (line = find_line(waiters, ANY_JOB));) {
        module_respond_error(jobs->module, held_request(line->first->held),
                             &err);
        drop_waiter(line->first);
    }
}

static int wait_for(struct jobs *jobs, struct job *job, struct msg *request,
                    struct error *err)
{
    if (job->history.state != JOB_INACTIVE)
        return add_waiter(jobs, job->id, request);
    AUTO(free) char *failure = describe_failure(&job->history);
    return respond(jobs, request, job->id, failure);
}

static int on_wait(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    struct result *result = jobs->waiters->results;
    json_int_t id;

    if (msg_unpack(request, err, "{s:I}", "id", &id) < 0)
        return -1;
    if (id != ANY_JOB)
        HASH_FIND(hh, jobs->waiters->results, &id, sizeof(id), result);
    if (result) {
        respond(jobs, request, result->id, result->failure);
        drop_result(jobs->waiters, result);
        return 0;
    }
    if (id != ANY_JOB)
        return with_job_log(jobs, request, wait_for, err);
    return jobs->waiters->expected ? add_waiter(jobs, ANY_JOB, request)
                                   : none_left(err);
}

const struct handler wait_handlers[] = {
    {"job-manager.wait", on_wait},
    {0},
};
