/* lua.c - runs initrc.lua, and the plugins that it registers.
 *
 * The warm shell builds the Lua state, and every job starts from that. */
#include <fnmatch.h>
#include <lualib.h>
#include <math.h>
#include <sys/mman.h>
#include <time.h>

#include "common/base/buffer.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "shell/plugins/luacache.h"
#include "shell/plugins/luaheap.h"
#include "shell/plugins/luanatives.h"

/* So many that only a long computation is ever timed. */
enum { INSTRUCTIONS_PER_CHECK = 100000 };

static const char api[] =
#include "shell/plugins/api.inc"
    ;

static const char *const topics[STAGE_COUNT] = {
    [STAGE_INIT] = "shell.init",     [STAGE_POST_INIT] = "shell.post-init",
    [STAGE_TASK_INIT] = "task.init", [STAGE_TASK_EXEC] = "task.exec",
    [STAGE_TASK_FORK] = "task.fork", [STAGE_START] = "shell.start",
    [STAGE_TASK_EXIT] = "task.exit", [STAGE_FINISH] = "shell.finish",
    [STAGE_PMI_INIT] = "pmi.init",   [STAGE_PMI_PUT] = "pmi.put",
    [STAGE_EXIT] = "shell.exit",
};

/* One to a process, as the warm shell's state has to be. */
static struct {
    lua_State *lua;     /* api.lua's entry points are at index 1 */
    struct blob *bare;  /* saved with the API alone */
    struct blob *ready; /* and with the files that earlier jobs have run */
    /* So that a stage with no handler costs nothing. */
    bool wanted[STAGE_COUNT];
    double deadline; /* of this entry, in CPU time; 0 until the first check */
    int journal;     /* what task.exec handlers leave for the shell to do */
} vm;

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

static int native_journal(lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);

    if (write(vm.journal, text, size) != (ssize_t)size)
        return luaL_error(lua, "cannot reach the shell: %s", strerror(errno));
    return 0;
}

static int read_timeout(const struct shell *shell, double *seconds,
                        struct error *err)
{
    AUTO(free) char *text = shell_option(shell, "lua-timeout");

    *seconds = text ? INFINITY : 10;
    if (text && !streq(text, "none") && duration_decode(text, seconds, err) < 0)
        return fail(err, "lua-timeout: %s", err->text);
    return 0;
}

/* Ends an endless loop.  Time spent waiting, as for a command, is not counted,
 * since no limit would suit every site. */
static void check_time(lua_State *lua, lua_Debug *where)
{
    double now = (double)clock() / CLOCKS_PER_SEC, timeout;
    struct error err;

    if (read_timeout(luanatives_call->shell, &timeout, &err) < 0)
        luaL_error(lua, "%s", err.text);
    if (vm.deadline == 0)
        vm.deadline = now + timeout;
    if (now < vm.deadline)
        return;
    lua_sethook(lua, check_time, LUA_MASKCOUNT, 1); /* so pcall is no way out */
    lua_pushfstring(lua,
                    "Lua has computed for %fs without returning (end the "
                    "loop, or raise -o lua-timeout)",
                    timeout);
    lua_error(lua);
}

static int take_error(struct error *err)
{
    const char *text = lua_tostring(vm.lua, -1);

    error_set(err, EINVAL, "%s", text ? text : "a Lua plugin failed");
    lua_settop(vm.lua, 1);
    return -1;
}

/* Parsing leaves more garbage than code, and each job would copy that too. */
static int load_api(lua_State *lua)
{
    lua_State *scratch = luaL_newstate();
    AUTO(buffer) struct buffer code = {0};

    if (!scratch || luaL_loadbuffer(scratch, api, strlen(api), "=api"))
        abort();
    luacache_dump(scratch, &code);
    lua_close(scratch);
    return luaL_loadbuffer(lua, code.data, code.size, "=api");
}

static int warm_up(struct error *err)
{
    static const luaL_Reg own[] = {
        {"subscribe", native_subscribe}, {"journal", native_journal}, {0}};

    if (!(vm.lua = luaheap_create_state()))
        return fail(err, "cannot start Lua");
    luaL_openlibs(vm.lua);
    if (load_api(vm.lua) != LUA_OK)
        return take_error(err);
    luaL_newlib(vm.lua, own);
    luaL_setfuncs(vm.lua, luanatives, 0);
    if (lua_pcall(vm.lua, 1, 1, 0) != LUA_OK)
        return take_error(err);
    lua_gc(vm.lua, LUA_GCCOLLECT); /* or every job would do it */
    vm.bare = luaheap_save();
    vm.ready = blob_ref(vm.bare);
    return vm.bare ? 0 : fail(err, "the Lua API is too large");
}

static int enter(const struct hook_call *call, const char *entry_point,
                 const char *argument, struct error *err)
{
    luanatives_call = call;
    vm.deadline = 0;
    lua_sethook(vm.lua, check_time, LUA_MASKCOUNT, INSTRUCTIONS_PER_CHECK);
    lua_getfield(vm.lua, 1, "explain");
    lua_getfield(vm.lua, 1, entry_point);
    lua_pushstring(vm.lua, argument);
    lua_pushstring(vm.lua, call->key);
    lua_pushstring(vm.lua, call->value);
    int result = lua_pcall(vm.lua, 3, 0, 2);
    luanatives_call = NULL;
    if (result != LUA_OK)
        return take_error(err);
    lua_settop(vm.lua, 1);
    return 0;
}

static int run_initrc(const struct hook_call *call, struct error *err)
{
    AUTO(free) char *chosen = shell_option(call->shell, "initrc");

    if (chosen || json_object_get(call->shell->options, "userrc"))
        call->shell->tainted = true;
    if (read_timeout(call->shell, &(double){0}, err) < 0)
        return -1;
    return enter(call, "run", chosen ? chosen : call->shell->node->initrc, err);
}

static int dispatch(const struct hook_call *call, struct error *err)
{
    return vm.wanted[call->stage]
               ? enter(call, "dispatch", topics[call->stage], err)
               : 0;
}

/* This runs in the task's process. */
static int run_exec_handlers(void *arg, struct error *err)
{
    const struct hook_call *call = arg;

    call->shell->channel = NULL; /* it is the real shell's to write to */
    call->task->env.recording = true;
    int result = enter(call, "dispatch_in_task", topics[call->stage], err);
    env_write_undo(&call->task->env);
    return result;
}

static pid_t spawn_with_handlers(struct task *task, struct spawn *spawn,
                                 struct error *err)
{
    struct hook_call call = {task->shell, .stage = STAGE_TASK_EXEC, task};
    AUTO(fd) int journal = memfd_create("task.exec", MFD_CLOEXEC);
    AUTO(buffer) struct buffer calls = {0};

    if ((vm.journal = journal) < 0)
        return fail_code(err, errno, "its task.exec handlers: %m");
    spawn->prologue = run_exec_handlers;
    spawn->arg = &call;
    pid_t pid = process_spawn(spawn, err);
    lseek(journal, 0, SEEK_SET);
    while (buffer_read(&calls, journal, BUFSIZ) > 0)
        continue;
    enter(&call, "replay", buffer_string(&calls), NULL);
    return pid;
}

static int exec_task(const struct hook_call *call, struct error *err)
{
    if (vm.wanted[STAGE_TASK_EXEC])
        call->task->spawn = spawn_with_handlers;
    return 0;
}

/* If the files are too many for the block, each job loads them for itself. */
static void preload_files(void)
{
    luaheap_restore(vm.lua, vm.bare, false);
    luacache_preload(vm.lua);
    lua_gc(vm.lua, LUA_GCCOLLECT);
    blob_unref(vm.ready);
    vm.ready = luaheap_save() ?: blob_ref(vm.bare);
    luaheap_restore(vm.lua, vm.ready, false);
}

static int reset(const struct hook_call *call, struct error *err)
{
    int result = dispatch(call, err);

    luanatives_call = call; /* for finalizers */
    luaheap_restore(vm.lua, vm.ready, call->shell->tainted);
    luanatives_call = NULL;
    if (luacache_has_news() && !call->shell->tainted)
        preload_files();
    memset(vm.wanted, 0, sizeof(vm.wanted));
    fflush(stdout);
    return result;
}

const struct plugin lua_plugin = {
    .warm_up = warm_up,
    .hooks = {[STAGE_PREPARE] = run_initrc,
              [STAGE_INIT... STAGE_TASK_INIT] = dispatch,
              [STAGE_TASK_EXEC] = exec_task,
              [STAGE_TASK_FORK... STAGE_FINISH] = dispatch,
              [STAGE_EXIT] = reset},
};
