/* collective.c - fences, connects and disconnects that reach beyond this shell.
 *
 * A fence of exactly our world is a barrier, and is merged on the tree.  Any
 * other is a meeting on rank 0, once we have learned the worlds that are in it,
 * since libpmix gives its clients their job data as it ends. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "shell/plugins/pmix/server.h"

struct collective {
    const char *kind;
    pmix_proc_t *procs;
    size_t count, learned;
    struct blob *data;
    pmix_modex_cbfunc_t with_data; /* it has one of the two callbacks */
    pmix_op_cbfunc_t without_data;
    void *arg;
};

static void conclude(struct collective *collective, int errnum,
                     struct blob *data)
{
    if (collective->with_data)
        modex_deliver(collective->with_data, collective->arg, errnum, data);
    else
        collective->without_data(library_status(errnum), collective->arg);
    blob_unref(collective->data);
    free(collective->procs);
    free(collective);
}

static void on_released(void *arg, struct blob *data)
{
    conclude(arg, 0, data);
}

/* MPIs pass on no more than that the call failed, so the reason goes here. */
static void give_up(struct collective *collective, const struct error *why)
{
    shell_log(server.world->shell, LOG_ERR, "a PMIx %s cannot finish: %s",
              collective->kind, why->text);
    conclude(collective, why->code, NULL);
}

static void on_met(void *context, struct msg *response)
{
    struct collective *collective = *(struct collective **)context;
    struct error err;

    if (msg_check(response, &err) < 0)
        give_up(collective, &err);
    else
        conclude(collective, 0, response->bulk);
}

static void find_members(const struct collective *collective,
                         const struct layout *layout, struct idset *ranks)
{
    for (size_t i = 0; i < collective->count; i++) {
        const pmix_proc_t *proc = &collective->procs[i];
        if (!streq(proc->nspace, layout->name))
            continue;
        if (proc->rank == PMIX_RANK_WILDCARD)
            idset_add_range(ranks, 0, layout->shells.ntasks - 1);
        else if (proc->rank < (pmix_rank_t)layout->shells.ntasks)
            idset_add(ranks, (int)proc->rank);
    }
}

/* {WORLD: RANKS} */
static json_t *list_members(const struct collective *collective)
{
    json_t *members = json_object();

    for (size_t i = 0; i < collective->count; i++) {
        const char *name = collective->procs[i].nspace;
        AUTO(idset) struct idset ranks = {0};
        if (json_object_get(members, name))
            continue;
        find_members(collective, layout_find(name), &ranks);
        json_object_set_new(members, name, idset_to_json(&ranks));
    }
    return members;
}

static void meet(struct collective *collective, json_t *members,
                 const struct idset *ours)
{
    AUTO(free) char *text = json_dumps(members, JSON_SORT_KEYS | JSON_COMPACT);
    AUTO(idset) struct idset shells = {0};
    json_t *worlds = json_array(), *ranks;
    const char *name;

    json_object_foreach (members, name, ranks)
        json_array_append_new(worlds, json_string(name));
    IDSET_FOREACH (rank, ours)
        idset_add(&shells,
                  taskmap_find_node(&server.world->shell->taskmap, rank));
    struct msg *request = world_request(
        server.world, idset_next(ours, IDSET_NONE), "rendezvous.meet",
        xpack("{s:s+ s:o s:i}", "meeting", collective->kind, text, "worlds",
              worlds, "shells", idset_count(&shells)));
    world_call(server.world, msg_with_bulk(request, blob_ref(collective->data)),
               on_met, &collective, sizeof(struct collective *));
}

static void proceed(struct collective *collective)
{
    const struct shell *shell = server.world->shell;
    AUTO(json) json_t *members = list_members(collective);
    AUTO(idset) struct idset ours = {0};

    find_members(collective, layout_find(shell->name), &ours);
    if (!collective->with_data || json_object_size(members) > 1 ||
        idset_count(&ours) < shell->taskmap.ntasks)
        meet(collective, members, &ours);
    else if (shell->rset.count > 1)
        barrier_exchange(server.world, PROTOCOL_PMIX, STEAL(collective->data),
                         on_released, collective);
    else
        conclude(collective, 0, collective->data);
}

static void learn_worlds(void *arg, int errnum)
{
    struct collective *collective = arg;
    struct error err;

    while (collective->learned < collective->count &&
           layout_find(collective->procs[collective->learned].nspace))
        collective->learned++;
    if (collective->learned == collective->count) {
        proceed(collective);
        return;
    }
    const char *name = collective->procs[collective->learned].nspace;
    if (!errnum) {
        layout_learn(name, learn_worlds, collective);
        return;
    }
    error_set(&err, ESRCH, "the job %s is not running in this instance", name);
    give_up(collective, &err);
}

static pmix_status_t begin(struct collective model, const pmix_proc_t *procs)
{
    TAKE_TURN;
    struct collective *collective = xmalloc(sizeof(*collective));

    *collective = model;
    collective->procs = xcalloc(model.count, sizeof(*procs));
    memcpy(collective->procs, procs, model.count * sizeof(*procs));
    learn_worlds(collective, 0);
    return PMIX_SUCCESS;
}

pmix_status_t upcall_fence(const pmix_proc_t *procs, size_t count,
                           const pmix_info_t *info, size_t ninfo, char *data,
                           size_t size, pmix_modex_cbfunc_t callback, void *arg)
{
    return begin((struct collective){"fence", .count = count,
                                     .data = blob_create(data, size),
                                     .with_data = callback, .arg = arg},
                 procs);
}

pmix_status_t upcall_connect(const pmix_proc_t *procs, size_t count,
                             const pmix_info_t *info, size_t ninfo,
                             pmix_op_cbfunc_t callback, void *arg)
{
    return begin((struct collective){"connect", .count = count,
                                     .without_data = callback, .arg = arg},
                 procs);
}

pmix_status_t upcall_disconnect(const pmix_proc_t *procs, size_t count,
                                const pmix_info_t *info, size_t ninfo,
                                pmix_op_cbfunc_t callback, void *arg)
{
    return begin((struct collective){"disconnect", .count = count,
                                     .without_data = callback, .arg = arg},
                 procs);
}
