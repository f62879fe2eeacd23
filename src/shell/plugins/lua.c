/* lua.c - runs initrc.lua, and the plugins that it registers.
 *
 * This file has the few primitives that need C; api.lua makes the API of them.
 * The warm shell builds the Lua state, and every job starts from that. */
#include <fnmatch.h>
#include <glob.h>
#include <lauxlib.h>
#include <lualib.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "shell/plugin.h"
#include "shell/plugins/luaheap.h"
#include "shell/plugins/luajson.h"

static const char api[] =
#include "shell/plugins/api.inc"
    ;

static const char *const topics[STAGE_COUNT] = {
    [STAGE_INIT] = "shell.init",     [STAGE_POST_INIT] = "shell.post-init",
    [STAGE_TASK_INIT] = "task.init", [STAGE_TASK_EXEC] = "task.exec",
    [STAGE_TASK_FORK] = "task.fork", [STAGE_START] = "shell.start",
    [STAGE_TASK_EXIT] = "task.exit", [STAGE_FINISH] = "shell.finish",
    [STAGE_EXIT] = "shell.exit",
};

/* One to a process, as the warm shell's state has to be. */
static struct {
    lua_State *lua; /* api.lua's entry points are at index 1 */
    const struct hook_call *call;
    bool
        wanted[STAGE_COUNT]; /* so that a stage with no handler costs nothing */
} vm;

static struct task *check_task(lua_State *lua)
{
    if (!vm.call->task)
        luaL_error(lua, "there is a task only in a task.* handler");
    return vm.call->task;
}

/* The first argument says whether it is the task's or the job's. */
static struct env *check_env(lua_State *lua)
{
    return lua_toboolean(lua, 1) ? &check_task(lua)->env
                                 : &vm.call->shell->invocation.env;
}

static int native_getenv(lua_State *lua)
{
    const struct env *env = check_env(lua);

    if (!lua_isnoneornil(lua, 2)) {
        lua_pushstring(lua, env_get(env, luaL_checkstring(lua, 2)));
        return 1;
    }
    lua_newtable(lua);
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
    struct env *env = check_env(lua);
    const char *name = luaL_checkstring(lua, 2);
    const char *value = luaL_optstring(lua, 3, NULL);

    if (!*name || strchr(name, '='))
        return luaL_error(lua, "'%s' cannot name a variable", name);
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
    luajson_push(lua, json_object_get(vm.call->shell->options,
                                      luaL_checkstring(lua, 1)));
    return 1;
}

static int native_set_option(lua_State *lua)
{
    json_t *options = vm.call->shell->options;
    const char *name = luaL_checkstring(lua, 1);

    if (lua_isnoneornil(lua, 2))
        json_object_del(options, name);
    else if (json_object_set_new(options, name, luajson_read(lua, 2)) < 0)
        return luaL_error(lua, "the option %s cannot have that value", name);
    return 0;
}

static int native_info(lua_State *lua)
{
    const struct shell *shell = vm.call->shell;

    return push(lua, xpack("{s:I s:I s:i s:i s:i s:O s:O s:O}", "jobid",
                           shell->key.id, "instance_owner",
                           (json_int_t)getuid(), "rank", shell->index, "size",
                           (int)shell->rset.count, "ntasks",
                           shell->taskmap.ntasks, "options", shell->options,
                           "jobspec", shell->program->json, "R", shell->R));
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
    const struct shell *shell = vm.call->shell;
    lua_Integer index = luaL_optinteger(lua, 1, shell->index);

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
    shell_log(vm.call->shell, (int)luaL_checkinteger(lua, 1), "%s",
              luaL_tolstring(lua, 2, NULL));
    return 0;
}

static int native_glob(lua_State *lua)
{
    glob_t found = {0};

    glob(luaL_checkstring(lua, 1), 0, NULL, &found);
    lua_newtable(lua);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        lua_pushstring(lua, found.gl_pathv[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    globfree(&found);
    return 1;
}

/* Returns the topics that match a pattern, and has them dispatched. */
static int native_subscribe(lua_State *lua)
{
    const char *pattern = luaL_checkstring(lua, 1);
    lua_Integer count = 0;

    lua_newtable(lua);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (topics[stage] && fnmatch(pattern, topics[stage], 0) == 0) {
            vm.wanted[stage] = true;
            lua_pushstring(lua, topics[stage]);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

static int native_seed(lua_State *lua)
{
    lua_pushinteger(lua, (lua_Integer)(clock_wall() * 1e6));
    lua_pushinteger(lua, getpid());
    return 2;
}

static int native_taint(lua_State *lua)
{
    vm.call->shell->tainted = true;
    return 0;
}

static int take_error(struct error *err)
{
    const char *text = lua_tostring(vm.lua, -1);

    error_set(err, EINVAL, "%s", text ? text : "a Lua plugin failed");
    lua_pop(vm.lua, 1);
    return -1;
}

static int warm_up(struct error *err)
{
    static const luaL_Reg natives[] = {{"getenv", native_getenv},
                                       {"setenv", native_setenv},
                                       {"get_option", native_get_option},
                                       {"set_option", native_set_option},
                                       {"info", native_info},
                                       {"rankinfo", native_rankinfo},
                                       {"task_info", native_task_info},
                                       {"log", native_log},
                                       {"glob", native_glob},
                                       {"subscribe", native_subscribe},
                                       {"taint", native_taint},
                                       {"seed", native_seed},
                                       {0}};

    if (!(vm.lua = luaheap_create_state()))
        return fail(err, "cannot start Lua");
    luaL_openlibs(vm.lua);
    if (luaL_loadbuffer(vm.lua, api, strlen(api), "=api") != LUA_OK)
        return take_error(err);
    luaL_newlib(vm.lua, natives);
    if (lua_pcall(vm.lua, 1, 1, 0) != LUA_OK)
        return take_error(err);
    lua_gc(vm.lua, LUA_GCCOLLECT); /* or every job would do it */
    return luaheap_save() ? 0 : fail(err, "the Lua API is too large");
}

static int enter(const struct hook_call *call, const char *entry_point,
                 const char *argument, struct error *err)
{
    vm.call = call;
    lua_getfield(vm.lua, 1, entry_point);
    lua_pushstring(vm.lua, argument);
    int result = lua_pcall(vm.lua, 1, 0, 0);
    vm.call = NULL;
    return result == LUA_OK ? 0 : take_error(err);
}

static int run_initrc(const struct hook_call *call, struct error *err)
{
    AUTO(free) char *chosen = shell_option(call->shell, "initrc");

    if (chosen || json_object_get(call->shell->options, "userrc"))
        call->shell->tainted = true;
    return enter(call, "run", chosen ? chosen : call->shell->node->initrc, err);
}

static int dispatch(const struct hook_call *call, struct error *err)
{
    return vm.wanted[call->stage]
               ? enter(call, "dispatch", topics[call->stage], err)
               : 0;
}

static int reset(const struct hook_call *call, struct error *err)
{
    int result = dispatch(call, err);

    vm.call = call; /* for finalizers */
    luaheap_restore(vm.lua);
    vm.call = NULL;
    memset(vm.wanted, 0, sizeof(vm.wanted));
    fflush(stdout);
    return result;
}

const struct plugin lua_plugin = {
    .warm_up = warm_up,
    .hooks = {[STAGE_PREPARE] = run_initrc,
              [STAGE_INIT... STAGE_FINISH] = dispatch,
              [STAGE_EXIT] = reset},
};
