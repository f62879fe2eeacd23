/* pmix.c - offers PMIx to the tasks, and starts the server when one connects.
 *
 * Until then a job pays for a few variables: the port stays open from one job
 * to the next, and libpmix is not even loaded. */
#include <pwd.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "shell/plugins/pmix/caller.h"
#include "shell/plugins/pmix/relay.h"
#include "shell/plugins/pmix/server.h"

/* One to a job shell. */
static struct {
    ev_io listener;
    int port;
    struct relay *relays;
} door;

static void on_knock(struct ev_loop *loop, ev_io *listener, int events)
{
    int client = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

    if (!server.world) {
        auto_fd(&client);
    } else if (client >= 0 && caller_is_stranger(listener->fd, client)) {
        shell_log(server.world->shell, LOG_DEBUG,
                  "refused a PMIx client that is not a process of this user");
        close(client);
    } else if (client >= 0) {
        relay_add(&door.relays, server.world, client);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        shell_fail(server.world->shell, 1, "cannot accept a PMIx client: %m");
        ev_io_stop(loop, listener);
    }
}

static int open_door(struct ev_loop *loop, struct error *err)
{
    int fd = relay_listen(&door.port, err);

    if (fd < 0)
        return -1;
    server_reserve_descriptors(fd);
    ev_io_init(&door.listener, on_knock, fd, EV_READ);
    ev_io_start(loop, &door.listener);
    return 0;
}

/* What PMIx_server_setup_fork would set, had there been a server to ask. */
static void advertise(struct shell *shell)
{
    static const char *const uri_names[] = {
        "PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3",
        "PMIX_SERVER_URI4", "PMIX_SERVER_URI41"};
    AUTO(free) char *uri = xasprintf(SERVER_URI_PREFIX "%d", door.port);
    struct env *env = &shell->invocation.env;

    for (size_t i = 0; i < ARRAY_SIZE(uri_names); i++)
        env_set(env, uri_names[i], uri);
    env_set(env, "PMIX_NAMESPACE", shell->name);
    env_set(env, "PMIX_SECURITY_MODE", "native");
    env_set(env, "PMIX_GDS_MODULE", "hash");
    env_set(env, "PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");

    /* Its clients crash with neither this nor a passwd entry. */
    if (!env_get(env, "HOME") && !getpwuid(geteuid())) {
        AUTO(free) char *folder = node_job_dir(shell->node, shell->key);
        env_set(env, "HOME", folder);
    }
}

static int init(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;

    if (!(shell->world->protocols & PROTOCOL_PMIX))
        return 0;
    if (!door.port && open_door(shell->loop, err) < 0) {
        /* Where there is not even loopback, other programs should still run. */
        if (shell->world->protocols == PROTOCOL_PMIX)
            return fail(err, "pmi=pmix: %s", err->text);
        shell_log(shell, LOG_DEBUG, "PMIx is not offered: %s", err->text);
        return 0;
    }
    server.world = shell->world;
    advertise(shell);
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    struct task *task = call->task;

    if (!server.world)
        return 0;
    AUTO(free) char *node = layout_name_node(server.world, task->rank);
    env_set_number(&task->env, "PMIX_RANK", task->rank);
    env_set(&task->env, "PMIX_HOSTNAME", node);
    return 0;
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    struct task *task = call->task;

    if (!server.world)
        return 0;
    task->lingers |= !relay_drain(&door.relays, task->rank);
    task->deserted |= idset_has(&server.joined, task->rank);
    if (!task->lingers)
        modex_refuse(task->rank);
    return 0;
}

static int answer(const struct hook_call *call, struct error *err)
{
    if (!server.world)
        shell_refuse(call->shell, call->msg,
                     &(struct error){ENOENT, "the job has no PMIx"});
    else if (strcmp(call->msg->topic, "ask.layout") == 0)
        shell_answer(call->shell, call->msg, layout_describe(server.world));
    else if (modex_answer(call->msg, err) < 0)
        shell_refuse(call->shell, call->msg, err);
    return 0;
}

/* A server that has started is left as it is: the loop keeps its turn from here
 * until the process exits, and its files are in the job's folder. */
static int clear(const struct hook_call *call, struct error *err)
{
    relay_destroy_all(&door.relays);
    server.world = NULL;
    return 0;
}

const struct plugin pmix_plugin = {
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_TASK_EXIT] = exit_task,
              [STAGE_EXIT] = clear},
    .receives = {{"ask.layout", answer}, {"ask.modex", answer}},
};
