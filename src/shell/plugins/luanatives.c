#include "shell/plugins/luanatives.h"

#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "shell/plugins/luacache.h"
#include "shell/plugins/luajson.h"

const struct hook_call *luanatives_call;

static struct task *check_task(lua_State *lua)
{
    if (!luanatives_call->task)
        luaL_error(lua, "there is a task only in a task.* handler");
    return luanatives_call->task;
}

/* The argument at index says whether it is the task's or the job's. */
static struct env *check_env(lua_State *lua, int index)
{
    return lua_toboolean(lua, index) ? &check_task(lua)->env
                                     : &luanatives_call->shell->invocation.env;
}

/* A string that C can hold whole; NULL for nil. */
static const char *check_text(lua_State *lua, int index)
{
    size_t size;
    const char *text = luaL_optlstring(lua, index, NULL, &size);

    luaL_argcheck(lua, !text || strlen(text) == size, index, "it has a NUL");
    return text;
}

static int native_getenv(lua_State *lua)
{
    const struct env *env = check_env(lua, 2);
    const char *name = check_text(lua, 1);

    if (name) {
        lua_pushstring(lua, env_get(env, name));
        return 1;
    }
    lua_createtable(lua, 0, (int)env->vars.count);
    for (size_t i = 0; i < env->vars.count; i++) {
        const char *entry = env->vars.items[i], *equals = strchr(entry, '=');
        lua_pushlstring(lua, entry, equals - entry);
        lua_pushstring(lua, equals + 1);
        lua_rawset(lua, -3);
    }
    return 1;
}

/* With no value, it unsets. */
static int native_setenv(lua_State *lua)
{
    struct env *env = check_env(lua, 3);
    const char *name = check_text(lua, 1), *value = check_text(lua, 2);

    if (!name || !*name || strchr(name, '='))
        return luaL_error(lua, "'%s' cannot name a variable",
                          name ? name : "nil");
    if (value)
        env_set(env, name, value);
    else
        env_unset(env, name);
    return 0;
}

/* Takes json. */
static int push(lua_State *lua, json_t *json)
{
    luajson_push(lua, json);
    json_decref(json);
    return 1;
}

static int native_get_option(lua_State *lua)
{
    struct shell *shell = luanatives_call->shell;
    const char *name = luaL_checkstring(lua, 1);
    json_t *value = json_object_get(shell->options, name);

    if (value) {
        shell->claimed = shell->claimed ? shell->claimed : json_object();
        json_object_set_new(shell->claimed, name, json_true());
    }
    luajson_push(lua, value);
    return 1;
}

static int native_set_option(lua_State *lua)
{
    json_t *options = luanatives_call->shell->options;
    const char *name = luaL_checkstring(lua, 1);

    if (lua_isnoneornil(lua, 2))
        json_object_del(options, name);
    else if (json_object_set_new(options, name, luajson_read(lua, 2)) < 0)
        return luaL_error(lua, "the option %s cannot have that value", name);
    return 0;
}

/* One field of shell.info, since some are large and few plugins want them. */
static int native_info(lua_State *lua)
{
    const struct shell *shell = luanatives_call->shell;
    const char *name = luaL_checkstring(lua, 1);

    if (streq(name, "jobid"))
        lua_pushinteger(lua, shell->key.id);
    else if (streq(name, "instance_owner"))
        lua_pushinteger(lua, getuid());
    else if (streq(name, "rank"))
        lua_pushinteger(lua, shell->index);
    else if (streq(name, "size"))
        lua_pushinteger(lua, (lua_Integer)shell->rset.count);
    else if (streq(name, "ntasks"))
        lua_pushinteger(lua, shell->taskmap.ntasks);
    else if (streq(name, "service"))
        lua_pushfstring(lua, "%I-shell-%s", (lua_Integer)getuid(),
                        JOBID(shell->key.id));
    else if (streq(name, "kvsname"))
        lua_pushstring(lua, shell->name);
    else if (streq(name, "options"))
        luajson_push(lua, shell->options);
    else if (streq(name, "jobspec"))
        luajson_push(lua, shell->program->json);
    else if (streq(name, "R"))
        luajson_push(lua, shell->R);
    else
        lua_pushnil(lua);
    return 1;
}

static json_t *describe_shell(const struct shell *shell, int index)
{
    const struct rset_node *node = &shell->rset.nodes[index];
    AUTO(idset) struct idset tasks = {0};

    taskmap_get_tasks(&shell->taskmap, index, &tasks);
    return xpack("{s:i s:s s:i s:i s:o s:{s:i s:o s:o*}}", "id", index, "name",
                 node->host, "broker_rank", node->rank, "ntasks",
                 idset_count(&tasks), "taskids", idset_to_json(&tasks),
                 "resources", "ncores", idset_count(&node->cores), "cores",
                 idset_to_json(&node->cores), "gpus",
                 idset_empty(&node->gpus) ? NULL : idset_to_json(&node->gpus));
}

static int native_rankinfo(lua_State *lua)
{
    const struct shell *shell = luanatives_call->shell;
    lua_Integer index = luaL_optinteger(lua, 1, -1);

    if (index == -1)
        index = shell->index;
    if (index < 0 || (size_t)index >= shell->rset.count)
        return luaL_error(lua, "the job has no shell of rank %I", index);
    return push(lua, describe_shell(shell, (int)index));
}

static int native_task_info(lua_State *lua)
{
    const struct task *task = check_task(lua);
    int status = task->wait_status;

    return push(
        lua,
        xpack("{s:i s:i s:s s:o* s:o* s:o* s:o*}", "localid", task->local_id,
              "rank", task->rank, "state",
              task->exited ? "Exited"
              : task->pid  ? "Running"
                           : "Init",
              "pid", task->pid ? json_integer(task->pid) : NULL, "wait_status",
              task->exited ? json_integer(status) : NULL, "exitcode",
              task->exited ? json_integer(process_exit_code(status)) : NULL,
              "signaled",
              WIFSIGNALED(status) ? json_integer(WTERMSIG(status)) : NULL));
}

static int native_log(lua_State *lua)
{
    shell_log(luanatives_call->shell, (int)luaL_checkinteger(lua, 1), "%s",
              luaL_checkstring(lua, 2));
    return 0;
}

static int native_remove_at_exit(lua_State *lua)
{
    const char *pattern = check_text(lua, 1);

    luaL_argcheck(lua, pattern && *pattern == '/', 1,
                  "it must be an absolute path or glob");
    shell_remove_at_exit(luanatives_call->shell, pattern);
    return 0;
}

static int native_glob(lua_State *lua)
{
    luacache_glob(lua, luaL_checkstring(lua, 1));
    return 1;
}

/* Returns the file as a function, and whether it had to be compiled. */
static int native_load(lua_State *lua)
{
    lua_pushboolean(lua, luacache_load(lua, luaL_checkstring(lua, 1)));
    return 2;
}

static int native_seed(lua_State *lua)
{
    lua_pushinteger(lua, (lua_Integer)(clock_wall() * 1e6));
    lua_pushinteger(lua, getpid());
    return 2;
}

static int native_taint(lua_State *lua)
{
    luanatives_call->shell->tainted = true;
    return 0;
}

const luaL_Reg luanatives[] = {
    {"getenv", native_getenv},
    {"setenv", native_setenv},
    {"get_option", native_get_option},
    {"set_option", native_set_option},
    {"info", native_info},
    {"rankinfo", native_rankinfo},
    {"task_info", native_task_info},
    {"log", native_log},
    {"remove_at_exit", native_remove_at_exit},
    {"glob", native_glob},
    {"load", native_load},
    {"seed", native_seed},
    {"taint", native_taint},
    {0},
};
