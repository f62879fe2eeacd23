#include "modules/exec/warm.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/install.h"
#include "common/base/lines.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/message/channel.h"
#include "common/message/haven.h"

struct warm {
    struct module *module;
    void (*died)(void *arg, const char *how);
    void *arg;
    json_t *graph;
    json_t *sync;             /* the latest, for a later shell */
    json_int_t last_sequence; /* that any shell has been sent */
    pid_t pid;                /* 0 once it is reaped, or if it is adopted */
    pid_t session;            /* of one that died, while it has members */
    pid_t adopted;            /* or 0 */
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
    children_watch_strays(module_children(warm->module), NULL, NULL);
    channel_destroy(warm->channel);
    lines_close(&warm->printed);
    json_decref(warm->graph);
    json_decref(warm->sync);
    free(warm);
}

/* It has gone when we have both its status and its last message. */
static void check_for_death(struct warm *warm)
{
    if (warm->pid || warm->channel || warm->stopping)
        return;
    AUTO(free) char *how = warm->adopted
                               ? xstrdup("has gone")
                               : process_describe_end(warm->wait_status);
    warm->adopted = 0;
    warm->died(warm->arg, how);
}

/* A job's shell that lives ends its own tasks, even those in other sessions. */
static bool end_orphan(void *arg, pid_t pid)
{
    const struct warm *warm = arg;
    AUTO(free) char *path = xasprintf("/proc/%d/comm", pid);
    char name[32];

    if (getsid(pid) != warm->session)
        return false;
    AUTO(file) FILE *f = fopen(path, "re");
    if (f && fgets(name, sizeof(name), f) && !streq(name, "flux-shell\n"))
        kill(pid, SIGKILL);
    return true;
}

/* Tasks fall to us if their shell has been killed along with the warm one. */
static void end_orphans(void *arg)
{
    struct warm *warm = arg;

    if (warm->session && children_visit_strays(module_children(warm->module),
                                               end_orphan, warm) == 0)
        warm->session = 0;
}

static void on_reaped(void *arg, int wait_status)
{
    struct warm *warm = arg;

    if (WIFSIGNALED(wait_status)) {
        warm->session = warm->pid;
        children_watch_strays(module_children(warm->module), end_orphans, warm);
        end_orphans(warm);
    }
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

/* Takes json and bulk. */
static void order(struct warm *warm, const char *topic, json_t *json,
                  struct blob *bulk)
{
    AUTO(msg) struct msg *msg =
        msg_with_bulk(msg_notice(RANK_ANY, topic, json), bulk);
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

static void attach(struct warm *warm, int fd)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed};

    warm->channel = channel_create(module_loop(warm->module), fd, &ops, warm);
}

int warm_start(struct warm *warm, struct error *err)
{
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
    attach(warm, ends[0]);
    children_watch(module_children(warm->module), pid, on_reaped, warm);
    if (warm->graph)
        order(warm, "shell.graph", json_incref(warm->graph), NULL);
    if (warm->sync) {
        json_object_set_new(warm->sync, "sequence",
                            json_integer(warm->last_sequence));
        order(warm, "exec.sync", json_copy(warm->sync), NULL);
    }
    return 0;
}

void warm_set_graph(struct warm *warm, json_t *graph)
{
    warm->graph = json_incref(graph);
    order(warm, "shell.graph", json_incref(graph), NULL);
}

static void adopt(struct warm *warm, const char *instance)
{
    struct module *module = warm->module;
    const char *uri = module_attr(module, "local-uri");
    const char *rundir = module_attr(module, "rundir");
    AUTO(buffer) struct buffer places = {0};
    int fd = haven_connect(instance, (int)module_rank(module));

    if (fd < 0)
        return;
    order(warm, "shell.exit", NULL, NULL);
    if (warm->channel)
        channel_flush(warm->channel);
    channel_destroy(warm->channel);
    children_unwatch(module_children(module), warm->pid);
    warm->pid = 0;
    warm->adopted = haven_peer(fd);
    attach(warm, fd);
    buffer_append(&places, uri, strlen(uri) + 1);
    buffer_append(&places, rundir, strlen(rundir) + 1);
    order(warm, "shell.move",
          xpack("{s:b}", "cleanup",
                streq(module_attr(module, "rundir-cleanup"), "1")),
          blob_create(places.data, places.size));
    module_log(module, LOG_INFO,
               "took over the warm shell of an earlier broker");
}

void warm_sync(struct warm *warm, struct msg *sync)
{
    const char *instance =
        json_string_value(json_object_get(msg_json(sync), "instance"));

    if (instance && !warm->sync && !warm->stopping)
        adopt(warm, instance);
    json_decref(warm->sync);
    warm->sync = json_copy(msg_json(sync));
    warm_send(warm, sync);
}

void warm_send(struct warm *warm, struct msg *msg)
{
    json_int_t sequence =
        json_integer_value(json_object_get(msg_json(msg), "sequence"));

    if (sequence > warm->last_sequence)
        warm->last_sequence = sequence;
    if (warm->channel)
        channel_send(warm->channel, msg);
}

static bool leave_behind(struct warm *warm)
{
    if (!warm->channel || !json_object_get(warm->sync, "instance") ||
        !module_leave_behind(warm->module,
                             warm->pid ? warm->pid : warm->adopted))
        return false;
    order(warm, "shell.stay", NULL, NULL);
    channel_flush(warm->channel);
    channel_destroy(STEAL(warm->channel));
    warm->pid = 0;
    return true;
}

bool warm_stop(struct warm *warm)
{
    if (!warm->stopping && !leave_behind(warm))
        order(warm, "shell.exit", NULL, NULL);
    warm->stopping = true;
    return warm->pid == 0 && !warm->channel;
}
