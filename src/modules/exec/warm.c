#include "modules/exec/warm.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/lines.h"
#include "common/base/process.h"
#include "common/message/channel.h"

struct warm {
    struct module *module;
    void (*died)(void *arg, const char *how);
    void *arg;
    json_t *graph;
    pid_t pid; /* 0 once it is reaped */
    int wait_status;
    struct channel *channel; /* NULL once it has closed */
    struct lines printed;
    bool stopping;
};

struct warm *warm_create(struct module *module,
                         void (*died)(void *arg, const char *how), void *arg)
{
    struct warm *warm = xmalloc(sizeof(*warm));

    *warm = (struct warm){.module = module, .died = died, .arg = arg};
    return warm;
}

void warm_destroy(struct warm *warm)
{
    if (!warm)
        return;
    children_unwatch(module_children(warm->module), warm->pid);
    channel_destroy(warm->channel);
    lines_close(&warm->printed);
    json_decref(warm->graph);
    free(warm);
}

/* It has gone when we have both its status and its last message. */
static void check_for_death(struct warm *warm)
{
    if (warm->pid || warm->channel || warm->stopping)
        return;
    AUTO(free) char *how = process_describe_end(warm->wait_status);
    warm->died(warm->arg, how);
}

static void on_reaped(void *arg, int wait_status)
{
    struct warm *warm = arg;

    warm->pid = 0;
    warm->wait_status = wait_status;
    check_for_death(warm);
}

static void on_closed(void *arg, const struct error *why)
{
    struct warm *warm = arg;

    channel_destroy(STEAL(warm->channel));
    check_for_death(warm);
}

static void on_message(void *arg, struct msg *msg)
{
    struct warm *warm = arg;
    module_send(warm->module, msg_ref(msg));
}

static void on_printed(void *arg, const char *data, size_t size)
{
    struct warm *warm = arg;
    AUTO(free) char *text = xstrndup(size ? data : "", size);
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++)
        module_log(warm->module, LOG_ERR, "flux-shell: %s", lines.items[i]);
}

static void send_graph(struct warm *warm)
{
    if (!warm->graph)
        return;
    AUTO(msg) struct msg *msg =
        msg_notice(RANK_ANY, "shell.graph", json_incref(warm->graph));
    warm_send(warm, msg);
}

static pid_t spawn_shell(struct warm *warm, int socket, struct error *err)
{
    static const char *const passed[] = {
        "rank",   "instance-level",    "local-uri",
        "rundir", "conf.shell_initrc", "rundir-cleanup"};
    AUTO(strv) struct strv argv = {0};
    AUTO(env) struct env env = {0};

    strv_take(&argv, install_path(INSTALL_SHELL));
    strv_take(&argv, xasprintf("%d", socket));
    for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
        strv_add(&argv, module_attr(warm->module, passed[i]));
    strv_add(&argv, module_attr(warm->module, "jobid")
                        ? module_attr(warm->module, "jobid-path")
                        : "");
    env_load_user(&env);
    /* Every broker has this child, in which `flux uri pid:` can look. */
    env_set(&env, "FLUX_URI", module_attr(warm->module, "local-uri"));

    lines_close(&warm->printed);
    AUTO(fd) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    AUTO(fd) int printed = lines_open(&warm->printed, module_loop(warm->module),
                                      LINES_IDLE_SHARED, on_printed, warm);
    if (nothing < 0 || printed < 0)
        return fail(err, "%m");
    return process_spawn(&(struct spawn){.argv = argv.items,
                                         .env = &env,
                                         .stdio = {nothing, printed, printed},
                                         .inherit_fd = socket,
                                         .new_session = true},
                         err);
}

int warm_start(struct warm *warm, struct error *err)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed};
    int ends[2];

    if (warm->pid || warm->channel)
        return 0;
    if (warm->stopping)
        return fail(err, "the broker is shutting down");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(err, "cannot start the warm shell: %m");
    AUTO(fd) int theirs = ends[1];
    pid_t pid = spawn_shell(warm, theirs, err);
    if (pid < 0) {
        close(ends[0]);
        return fail(err, "cannot start the warm shell: %s", err->text);
    }
    warm->pid = pid;
    warm->channel =
        channel_create(module_loop(warm->module), ends[0], &ops, warm);
    children_watch(module_children(warm->module), pid, on_reaped, warm);
    send_graph(warm);
    return 0;
}

void warm_set_graph(struct warm *warm, json_t *graph)
{
    warm->graph = json_incref(graph);
    send_graph(warm);
}

void warm_send(struct warm *warm, struct msg *msg)
{
    if (warm->channel)
        channel_send(warm->channel, msg);
}

bool warm_stop(struct warm *warm)
{
    if (!warm->stopping) {
        AUTO(msg) struct msg *order = msg_notice(RANK_ANY, "shell.exit", NULL);
        warm_send(warm, order);
    }
    warm->stopping = true;
    return warm->pid == 0;
}
