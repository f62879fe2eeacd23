/* spawn.c - turns a task's wish for more tasks into a jobspec, and has rank 0
 * start it.  The children get one core each, and their parent's environment,
 * shell options and remaining time. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "shell/plugins/pmi/world.h"

struct wish {
    struct shell *shell;
    int rank;
    long long count;
    spawn_fn *callback;
    void *arg;
};

/* On each node, the tasks are taken to use the first cores. */
static void find_spare(const struct shell *shell, struct rset *spare)
{
    AUTO(free) int64_t *used = xcalloc(shell->rset.count, sizeof(*used));

    for (size_t i = 0; i < shell->taskmap.size; i++)
        used[shell->taskmap.runs[i].node] +=
            (int64_t)shell->taskmap.runs[i].count *
            shell->program->jobspec.demand.cores;
    for (size_t i = 0; i < shell->rset.count; i++) {
        const struct rset_node *node = &shell->rset.nodes[i];
        if (idset_count(&node->cores) <= used[i])
            continue;
        struct rset_node *rest = rset_add(spare, node->rank, node->host);
        idset_assign(&rest->gpus, &node->gpus);
        IDSET_FOREACH (core, &node->cores)
            if (used[i]-- <= 0)
                idset_add(&rest->cores, core);
    }
}

/* A client may pass on its whole environment, with what was its alone. */
static void keep_only_changes(struct env *env, const struct env *parent)
{
    env_undo(env);
    for (size_t i = env->vars.count; i-- > 0;) {
        const char *entry = env->vars.items[i], *value = env_get(parent, entry);
        if (value && streq(value, strchr(entry, '=') + 1))
            strv_remove(&env->vars, i);
    }
}

static json_t *encode_keys(const struct env *keys)
{
    json_t *list = json_array();

    for (size_t i = 0; keys && i < keys->vars.count; i++)
        json_array_append_new(list, json_text(keys->vars.items[i]));
    return list;
}

static json_t *make_jobspec(const struct wish *wish, struct apps *apps,
                            const struct env *keys)
{
    const struct shell *shell = wish->shell;
    const char *cwd = shell->program->invocation.cwd;
    AUTO(invocation) struct invocation base = {.cwd =
                                                   cwd ? xstrdup(cwd) : NULL};
    struct demand demand = {.slots = (int)wish->count, .cores = 1};
    json_t *options = json_deep_copy(
        json_path_get(shell->program->jobspec.system, "shell.options"));

    if (shell->rset.expiration > 0)
        demand.duration = MAX(shell->rset.expiration - clock_wall(), 1e-3);
    env_copy(&base.env, &shell->invocation.env);
    env_write_undo(&base.env);
    env_undo(&base.env);
    strv_extend(&base.argv, apps->items[0].invocation.argv.items);
    for (size_t i = 0; i < apps->count; i++)
        keep_only_changes(&apps->items[i].invocation.env,
                          &shell->invocation.env);
    json_object_del(options, "taskmap");
    json_object_del(options, "per-resource");
    json_object_del(options, "stop-tasks-in-exec");

    json_t *jobspec = jobspec_encode(&demand, demand.slots, &base);
    json_object_update_new(
        json_path_get(jobspec, "attributes.system"),
        xpack("{s:o s:{s:s s:i s:o} s:{s:o*}}", "apps", apps_encode(apps),
              "spawn", "world", shell->name, "task", wish->rank, "keys",
              encode_keys(keys), "shell", "options", options));
    return jobspec;
}

/* MPIs pass on no more than that the call failed, so the reason goes here. */
static void disappoint(const struct wish *wish, const struct error *why)
{
    AUTO(free) char *name = shell_name_task(wish->shell, wish->rank);

    shell_log(wish->shell, LOG_ERR, "%s cannot spawn %lld task%s: %s", name,
              wish->count, plural(wish->count), why->text);
    wish->callback(wish->arg, NULL, why);
}

static void on_spawned(void *context, struct msg *response)
{
    const struct wish *wish = context;
    struct error err;
    const char *name;
    json_int_t id;

    if (msg_unpack(response, &err, "{s:I s:s}", "id", &id, "name", &name) < 0) {
        disappoint(wish, &err);
        return;
    }
    if (id != wish->shell->key.id)
        shell_log(wish->shell, LOG_NOTICE,
                  "spawned %lld task%s as a new job; for the output, run "
                  "'flux job attach %s'",
                  wish->count, plural(wish->count), JOBID(id));
    wish->callback(wish->arg, name, NULL);
}

void spawn_world(struct world *world, int rank, struct apps *apps,
                 const struct env *keys, spawn_fn *callback, void *arg)
{
    struct shell *shell = world->shell;
    struct wish wish = {shell, rank, apps_count_tasks(apps), callback, arg};
    AUTO(rset) struct rset spare = {0};
    struct error err;

    if (wish.count < 1 || wish.count > JOBSPEC_MAX_COUNT) {
        error_set(&err, EINVAL, "the count must be from 1 to %d",
                  JOBSPEC_MAX_COUNT);
        disappoint(&wish, &err);
        return;
    }
    find_spare(shell, &spare);
    shell->has_spawned = true;
    world_call(world,
               exec_request(0, "job-exec.spawn", shell->key,
                            xpack("{s:o s:o*}", "jobspec",
                                  make_jobspec(&wish, apps, keys), "spare",
                                  spare.count ? rset_encode(&spare) : NULL)),
               on_spawned, &wish, sizeof(wish));
}
