/* perilog.c - has a job's nodes run the prolog or the epilog, gathers how that
 * went, and drains the nodes on which it failed.  modules/perilog runs it. */
#include <sys/param.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"
#include "modules/jobs/mock.h"

static const struct kind {
    const char *name;
    enum job_event start, finish;
} kinds[] = {
    [PROLOG] = {"prolog", EVENT_PROLOG_START, EVENT_PROLOG_FINISH},
    [EPILOG] = {"epilog", EVENT_EPILOG_START, EVENT_EPILOG_FINISH},
};

struct share {
    struct perilog *perilog;
    const struct rset_node *node; /* NULL if it is run once, on rank 0 */
    struct call *call;            /* NULL once it has ended */
};

struct perilog {
    struct run *run;
    const struct kind *kind;
    perilog_fn *callback;
    struct rset rset;
    struct share *shares;
    size_t count, left, failures;
    int status;    /* the worst */
    char *failure; /* the first */
};

void perilog_destroy(struct perilog *perilog)
{
    if (!perilog)
        return;
    for (size_t i = 0; i < perilog->count; i++)
        call_cancel(perilog->shares[i].call);
    rset_clear(&perilog->rset);
    free(perilog->shares);
    free(perilog->failure);
    free(perilog);
}

const char *job_perilog(const struct job *job)
{
    return job->run && job->run->perilog ? job->run->perilog->kind->name : NULL;
}

static json_t *describe(const struct perilog *perilog)
{
    return xpack("{s:o}", "description",
                 json_sprintf("job-manager.%s", perilog->kind->name));
}

static struct msg *make_request(const struct share *share, const char *topic)
{
    return exec_request(share->node ? share->node->rank : 0, topic,
                        job_key(share->perilog->run->job),
                        xpack("{s:s}", "kind", share->perilog->kind->name));
}

static void conclude(struct perilog *done)
{
    struct run *run = done->run;
    perilog_fn *callback = done->callback;
    AUTO(free) char *failure =
        done->failures > 1
            ? xasprintf("%s, and it failed on %zu more node%s", done->failure,
                        done->failures - 1, plural((int64_t)done->failures - 1))
            : STEAL(done->failure);
    json_t *context = describe(done);

    json_object_set_new(context, "status", json_integer(done->status));
    job_post(run->jobs, run->job, done->kind->finish, context);
    perilog_destroy(STEAL(run->perilog));
    callback(run, failure);
}

static void note_failure(struct share *share, const char *how, bool drain)
{
    struct perilog *perilog = share->perilog;
    const char *name = perilog->kind->name;

    if (perilog->failures++ == 0)
        perilog->failure =
            xasprintf("the %s on %s %s", name,
                      share->node ? share->node->host : "rank 0", how);
    if (!drain || !share->node)
        return;
    AUTO(free) char *reason = xasprintf("%s failed for jobid %s: it %s", name,
                                        JOBID(perilog->run->job->id), how);
    queues_drain_node(perilog->run->jobs, share->node->rank, reason);
}

static void on_ended(void *arg, struct msg *response)
{
    struct share *share = arg;
    struct perilog *perilog = share->perilog;
    int status = W_EXITCODE(1, 0);
    const char *failure = NULL;
    struct error err;

    share->call = NULL;
    if (msg_unpack(response, &err, "{s:i s?s}", "status", &status, "failure",
                   &failure) < 0) {
        error_set(&err, err.code, "gave no answer: %s", err.text);
        note_failure(share, err.text, false); /* its node is down already */
    } else if (failure) {
        note_failure(share, failure, true);
    }
    perilog->status = MAX(perilog->status, status);
    if (--perilog->left == 0)
        conclude(perilog);
}

static json_t *find_table(struct module *module, enum perilog_kind kind)
{
    return json_object_get(
        json_object_get(module_config(module), "job-manager"),
        kinds[kind].name);
}

bool perilog_applies(const struct run *run, enum perilog_kind kind)
{
    struct module *module = run->jobs->module;
    return find_table(module, kind) && !mock_is_needed(module, &run->ranks);
}

bool perilog_start(struct run *run, enum perilog_kind kind,
                   perilog_fn *callback)
{
    struct module *module = run->jobs->module;

    if (!perilog_applies(run, kind))
        return false;
    struct perilog *perilog = run->perilog = xmalloc(sizeof(*perilog));
    *perilog = (struct perilog){run, &kinds[kind], callback};
    if (json_is_true(json_object_get(find_table(module, kind), "per-rank")))
        rset_decode(&perilog->rset, run->job->R, NULL);
    perilog->left = perilog->count = MAX(perilog->rset.count, 1);
    perilog->shares = xcalloc(perilog->count, sizeof(struct share));
    job_post(run->jobs, run->job, perilog->kind->start, describe(perilog));
    for (size_t i = 0; i < perilog->count; i++) {
        struct share *share = &perilog->shares[i];
        *share = (struct share){
            perilog, perilog->rset.count ? &perilog->rset.nodes[i] : NULL};
        share->call = module_call(module, make_request(share, "perilog.run"),
                                  on_ended, share);
    }
    return true;
}

void perilog_interrupt(struct perilog *perilog)
{
    for (size_t i = 0; i < perilog->count; i++) {
        if (!perilog->shares[i].call)
            continue;
        struct msg *notice =
            make_request(&perilog->shares[i], "perilog.interrupt");
        notice->flags |= MSG_NORESPONSE;
        module_send(perilog->run->jobs->module, notice);
    }
}
