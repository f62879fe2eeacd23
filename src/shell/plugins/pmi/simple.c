/* simple.c - serves the PMI-1 and PMI-2 wire protocols on PMI_FD. */
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/pmi/line.h"
#include "common/pmi/server.h"
#include "shell/plugins/pmi/world.h"

/* A task, as the one to whom an answer is owed. */
struct caller {
    struct pmi_server *server;
    int local_id;
};

struct pmi {
    struct world *world;
    struct pmi_server *server; /* NULL if it is not offered */
    struct pmi_server_ops ops;
    struct caller *callers;
};

static char *library;

static int rank_of(const struct pmi *pmi, int local_id)
{
    return pmi->world->shell->tasks[local_id].rank;
}

static void on_began(void *arg, int local_id)
{
    world_begin(((struct pmi *)arg)->world);
}

static void on_entered(void *arg, int local_id)
{
    barrier_enter(((struct pmi *)arg)->world, local_id, PROTOCOL_SIMPLE);
}

static void on_put(void *arg, const char *key, const char *value)
{
    plugins_announce_put(((struct pmi *)arg)->world->shell->plugins, key,
                         value);
}

static void on_released(void *arg, struct blob *puts)
{
    pmi_server_release(arg, puts);
}

static void on_barrier(void *arg, struct blob *puts)
{
    struct pmi *pmi = arg;
    barrier_exchange(pmi->world, PROTOCOL_SIMPLE, puts, on_released,
                     pmi->server);
}

static void on_abort(void *arg, int rank, int code, const char *message)
{
    world_abort(((struct pmi *)arg)->world, rank, code, message);
}

static void on_broken(void *arg, int rank, const char *why)
{
    struct shell *shell = ((struct pmi *)arg)->world->shell;
    AUTO(free) char *name = shell_name_task(shell, rank);

    shell_fail(shell, 1, "%s broke the PMI protocol with %s", name, why);
}

/* Names */

static void on_name_response(void *context, struct msg *response)
{
    const struct caller *caller = context;
    struct error err;
    int result = msg_check(response, &err);
    void *found = json_object_iter(msg_json(response));
    json_t *port = json_object_get(json_object_iter_value(found), "value");

    if (result == 0 && port && !json_is_string(port))
        result = fail(&err, "what is published there is not text");
    pmi_server_answer(caller->server, caller->local_id, json_string_value(port),
                      result < 0 ? &err : NULL);
}

/* Takes names. */
static void call_names(struct pmi *pmi, int local_id, const char *topic,
                       json_t *names)
{
    world_call(pmi->world,
               world_request(pmi->world, rank_of(pmi, local_id), topic,
                             xpack("{s:o}", "names", names)),
               on_name_response, &pmi->callers[local_id],
               sizeof(struct caller));
}

static void on_publish(void *arg, int local_id, const char *service,
                       const char *port)
{
    AUTO(free) char *name = text_to_utf8(service);
    call_names(arg, local_id, "rendezvous.publish",
               xpack("{s:o}", name, json_text(port)));
}

static void on_unpublish(void *arg, int local_id, const char *service)
{
    call_names(arg, local_id, "rendezvous.unpublish",
               xpack("[o]", json_text(service)));
}

static void on_lookup(void *arg, int local_id, const char *service)
{
    call_names(arg, local_id, "rendezvous.lookup",
               xpack("[o]", json_text(service)));
}

/* Spawning */

static void on_spawned(void *arg, const char *name, const struct error *err)
{
    const struct caller *caller = arg;
    pmi_server_answer(caller->server, caller->local_id, name, err);
}

/* Of MPI's reserved info keys, wdir and path say what to run. */
static void add_app(struct apps *apps, const struct pmi_app *asked)
{
    struct invocation *invocation = &apps_add(apps, asked->count)->invocation;
    const char *wdir = env_get(&asked->info, "wdir");
    const char *path = env_get(&asked->info, "path");
    AUTO(env) struct env search = {0};
    char *found;

    strv_extend(&invocation->argv, asked->argv.items);
    invocation->cwd = wdir ? xstrdup(wdir) : NULL;
    if (!path)
        return;
    env_set(&search, "PATH", path);
    if ((found = process_find(asked->argv.items[0], &search, AT_FDCWD))) {
        free(invocation->argv.items[0]);
        invocation->argv.items[0] = found;
    }
}

static void on_spawn(void *arg, int local_id, const struct pmi_spawn *spawn)
{
    struct pmi *pmi = arg;
    AUTO(apps) struct apps apps = {0};

    for (size_t i = 0; i < spawn->napps; i++)
        add_app(&apps, &spawn->apps[i]);
    spawn_world(pmi->world, rank_of(pmi, local_id), &apps, &spawn->keys,
                on_spawned, &pmi->callers[local_id]);
}

/* The stages */

static void provide_mapping(struct pmi *pmi)
{
    const struct taskmap *map = &pmi->world->shell->taskmap;
    AUTO(taskmap) struct taskmap one_node = {0};

    if (pmi->world->clique == CLIQUE_SINGLE) {
        taskmap_append(&one_node, 0, map->ntasks);
        map = &one_node;
    }
    AUTO(free) char *mapping = taskmap_encode_pmi(map);
    AUTO(json) json_t *json = taskmap_encode(map);
    AUTO(free) char *blocks = json_print(json);

    /* Empty means unknown (RFC 13). */
    pmi_server_set(pmi->server, "PMI_process_mapping",
                   strlen(mapping) <= PMI_MAPPING_MAX ? mapping : "");
    if (strlen(blocks) < PMI_VALUE_MAX)
        pmi_server_set(pmi->server, "flux.taskmap", blocks);
}

static void provide_keys(struct pmi *pmi)
{
    const struct world *world = pmi->world;
    AUTO(free) char *level =
        xasprintf("%d", world->shell->node->instance_level + 1);
    size_t index;
    json_t *pair;

    pmi_server_set(pmi->server, "flux.instance-level", level);
    if (world->clique != CLIQUE_NONE)
        provide_mapping(pmi);
    json_array_foreach (world->parent_keys, index, pair) {
        AUTO(free) char *key = json_to_plain(pair);
        char *value = key;
        strsep(&value, "=");
        pmi_server_set(pmi->server, key, value ? value : "");
    }
}

static int warm_up(struct error *err)
{
    library = install_path(INSTALL_LIBPMI);
    return 0;
}

static int init(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;
    struct shell *shell = call->shell;
    struct world *world = pmi->world = shell->world;

    if (!(world->protocols & PROTOCOL_SIMPLE))
        return 0;
    pmi->ops = (struct pmi_server_ops){
        .abort = on_abort,
        .broken = on_broken,
        .began = on_began,
        .entered = on_entered,
        .put = on_put,
        .publish = on_publish,
        .unpublish = on_unpublish,
        .lookup = on_lookup,
        .spawn = on_spawn,
        .barrier = shell->rset.count > 1 ? on_barrier : NULL};
    pmi->server = pmi_server_create(
        shell->loop, &(struct pmi_server_config){
                         shell->name, shell->taskmap.ntasks, shell->ntasks,
                         &pmi->ops, pmi, .parent = world->parent});
    pmi->callers = xcalloc(shell->ntasks, sizeof(*pmi->callers));
    provide_keys(pmi);
    env_set(&shell->invocation.env, "FLUX_PMI_LIBRARY_PATH", library);
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;
    struct task *task = call->task;

    if (!pmi->server)
        return 0;
    pmi->callers[task->local_id] = (struct caller){pmi->server, task->local_id};
    task->inherit_fd =
        pmi_server_connect(pmi->server, task->rank, task->app, &task->env, err);
    return task->inherit_fd < 0 ? -1 : 0;
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;
    struct task *task = call->task;

    if (!pmi->server)
        return 0;
    task->lingers = !pmi_server_drain(pmi->server, task->local_id);
    task->deserted = pmi_server_in_use(pmi->server, task->local_id);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;

    pmi_server_destroy(pmi->server);
    free(pmi->callers);
    return 0;
}

const struct plugin pmi_plugin = {
    .state_size = sizeof(struct pmi),
    .warm_up = warm_up,
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_TASK_EXIT] = exit_task,
              [STAGE_EXIT] = clear},
};
