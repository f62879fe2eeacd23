/* modex.c - fetches what one task has committed, from the shell that runs it.
 * That is asked the question "modex", with the "task", and answers with the
 * data as the bulk once there is some. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "shell/plugins/pmix/server.h"

/* Asking */

struct wish {
    pmix_proc_t proc;
    pmix_modex_cbfunc_t callback;
    void *arg;
};

static void release_blob(void *blob)
{
    blob_unref(blob);
}

void modex_deliver(pmix_modex_cbfunc_t callback, void *arg, int errnum,
                   struct blob *data)
{
    callback(library_status(errnum), blob_size(data) ? data->data : NULL,
             blob_size(data), arg, release_blob, blob_ref(data));
}

static void on_fetched(void *context, struct msg *response)
{
    const struct wish *wish = context;
    modex_deliver(wish->callback, wish->arg, (int)response->errnum,
                  response->bulk);
}

/* For the whole world, its job data is all that was wanted. */
static void on_learned(void *arg, int errnum)
{
    AUTO(free) struct wish *wish = arg;
    const struct layout *layout = layout_find(wish->proc.nspace);
    pmix_rank_t rank = wish->proc.rank;
    struct exec_key key;

    if (errnum || rank >= (pmix_rank_t)layout->shells.ntasks) {
        bool known = !errnum && rank == PMIX_RANK_WILDCARD;
        modex_deliver(wish->callback, wish->arg, known ? 0 : ENOENT, NULL);
        return;
    }
    exec_name_decode(layout->name, &key, &(int){0}, NULL);
    world_call(server.world,
               exec_question(layout_find_broker(layout, (int)rank), key,
                             "modex", xpack("{s:i}", "task", rank)),
               on_fetched, wish, sizeof(*wish));
}

pmix_status_t upcall_direct_modex(const pmix_proc_t *proc,
                                  const pmix_info_t *info, size_t ninfo,
                                  pmix_modex_cbfunc_t callback, void *arg)
{
    TAKE_TURN;
    struct wish *wish = xmalloc(sizeof(*wish));

    *wish = (struct wish){*proc, callback, arg};
    layout_learn(proc->nspace, on_learned, wish);
    return PMIX_SUCCESS;
}

/* Answering */

struct fetch {
    int rank;
    struct msg *question; /* NULL once it is answered */
    struct fetch *prev, *next;
};

static void refuse(struct fetch *fetch)
{
    AUTO(msg) struct msg *question = STEAL(fetch->question);

    if (question)
        shell_refuse(server.world->shell, question,
                     &(struct error){ENOENT, "the task has committed no data"});
}

void modex_refuse(int rank)
{
    for (struct fetch *fetch = server.fetches; fetch; fetch = fetch->next)
        if (fetch->rank == rank)
            refuse(fetch);
}

static void on_committed(pmix_status_t status, char *data, size_t size,
                         void *arg)
{
    TAKE_TURN;
    AUTO(free) struct fetch *fetch = arg;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): utlist's macro */
    DL_DELETE(server.fetches, fetch);
    if (status != PMIX_SUCCESS)
        refuse(fetch);
    if (fetch->question)
        shell_answer_bulk(server.world->shell, fetch->question, json_object(),
                          blob_create(data, size));
    msg_unref(fetch->question);
}

static void serve(struct fetch *fetch)
{
    pmix_proc_t proc = {.rank = fetch->rank};

    snprintf(proc.nspace, sizeof(proc.nspace), "%s", server.world->shell->name);
    if (libpmix.server_dmodex_request(&proc, on_committed, fetch) !=
        PMIX_SUCCESS)
        refuse(fetch);
}

void modex_serve_waiting(void)
{
    for (struct fetch *fetch = server.fetches; fetch; fetch = fetch->next)
        serve(fetch);
}

int modex_answer(struct msg *question, struct error *err)
{
    struct shell *shell = server.world->shell;
    int rank;

    if (msg_unpack(question, err, "{s:i}", "task", &rank) < 0)
        return -1;
    const struct task *task = shell_find_task(shell, rank);
    if (!task)
        return fail(err, "task %d is not here", rank);

    struct fetch *fetch = xmalloc(sizeof(*fetch));
    *fetch = (struct fetch){rank, msg_ref(question)};
    DL_APPEND(server.fetches, fetch);
    shell->tainted = true;
    if (server.port > 0)
        serve(fetch);
    if (task->exited && !task->lingers && !idset_has(&server.finalized, rank))
        refuse(fetch);
    return 0;
}
