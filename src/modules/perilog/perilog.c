/* perilog.c - runs the configured prolog or epilog on this node.
 *
 *     perilog.run        id, attempt, kind  ->  status, failure
 *     perilog.interrupt  id, attempt: the job has had a fatal exception
 *
 * "failure" is there if the node is to blame, and goes after "the prolog". */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/lines.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/message/exec.h"
#include "modules/perilog/settings.h"

struct script {
    struct perilogs *all;
    struct held *held;
    struct exec_key key;
    const char *kind; /* in the request */
    struct perilog_settings settings;
    pid_t pid;
    struct lines output;
    char *last_line;
    ev_timer timer;
    enum { RUNNING, INTERRUPTED, TIMED_OUT } state;
    struct script *prev, *next;
};

struct perilogs {
    struct module *module;
    struct script *scripts;
};

static void destroy(void *arg)
{
    struct script *script = arg;
    struct module *module = script->all->module;

    if (script->pid > 0) {
        killpg(script->pid, SIGKILL);
        children_unwatch(module_children(module), script->pid);
    }
    ev_timer_stop(module_loop(module), &script->timer);
    lines_close(&script->output);
    perilog_settings_clear(&script->settings);
    held_release(script->held);
    DL_DELETE(script->all->scripts, script);
    free(script->last_line);
    free(script);
}

static void on_output(void *arg, const char *data, size_t size)
{
    struct script *script = arg;
    AUTO(free) char *text = xstrndup(size ? data : "", size);
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, text, "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        free(script->last_line);
        script->last_line = text_printable(lines.items[i]);
        module_log(script->all->module, LOG_INFO, "%s: %s: %s",
                   JOBID(script->key.id), script->kind, script->last_line);
    }
}

/* Takes failure, which may be NULL. */
static void answer(struct script *script, int status, char *failure)
{
    module_respond(script->all->module, held_request(script->held),
                   xpack("{s:i s:o*}", "status", status, "failure",
                         failure ? json_text(failure) : NULL));
    free(failure);
    destroy(script);
}

static void on_reaped(void *arg, int status)
{
    struct script *script = arg;
    AUTO(free) char *end = process_describe_end(status);
    char *failure = NULL;

    if (script->state != RUNNING) /* what ignored the signal goes with it */
        killpg(script->pid, SIGKILL);
    script->pid = 0;
    lines_finish(&script->output);
    if (script->state == TIMED_OUT)
        failure = xstrdup("timed out");
    else if (status != 0 && script->state == RUNNING)
        failure = xasprintf("%s%s%.200s", end, script->last_line ? ": " : "",
                            script->last_line ? script->last_line : "");
    answer(script, status, failure);
}

static void set_timer(struct script *script, double seconds)
{
    struct ev_loop *loop = module_loop(script->all->module);

    ev_timer_stop(loop, &script->timer);
    ev_timer_set(&script->timer, seconds, 0);
    ev_now_update(loop);
    if (seconds > 0)
        ev_timer_start(loop, &script->timer);
}

static void terminate(struct script *script)
{
    killpg(script->pid, SIGTERM);
    set_timer(script, script->settings.kill_timeout);
}

/* The second time, it does not wait for a process that may be unkillable. */
static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct script *script = timer->data;

    if (script->state == RUNNING) {
        script->state = TIMED_OUT;
        terminate(script);
    } else {
        answer(script, SIGKILL,
               xstrdup(script->state == TIMED_OUT
                           ? "timed out"
                           : "was canceled, then timed out"));
    }
}

static int start(struct script *script, struct error *err)
{
    struct module *module = script->all->module;
    AUTO(env) struct env env = {0};
    AUTO(fd) int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
    AUTO(fd) int out = lines_open(&script->output, module_loop(module),
                                  LINES_IDLE_SHARED, on_output, script);

    if (in < 0 || out < 0)
        return fail_code(err, errno, "cannot make its streams: %m");
    env_load_user(&env);
    env_set(&env, "FLUX_URI", module_attr(module, "local-uri"));
    env_set(&env, "FLUX_JOB_ID", JOBID(script->key.id));
    env_set_number(&env, "FLUX_JOB_USERID", getuid());
    env_set_number(&env, "FLUX_JOB_ATTEMPT", script->key.attempt);
    script->pid =
        process_spawn(&(struct spawn){.argv = script->settings.command.items,
                                      .env = &env,
                                      .stdio = {in, out, out},
                                      .new_session = true,
                                      .death_signal = SIGKILL},
                      err);
    if (script->pid < 0)
        return -1;
    children_watch(module_children(module), script->pid, on_reaped, script);
    set_timer(script, script->settings.timeout);
    return 0;
}

static int on_run(void *self, struct msg *request, struct error *err)
{
    struct perilogs *all = self;
    struct script *script = xcalloc(1, sizeof(*script));

    script->all = all;
    ev_init(&script->timer, on_timer);
    script->timer.data = script;
    script->held = module_hold(all->module, request, destroy, script);
    DL_APPEND(all->scripts, script);
    if (exec_unpack_key(request, &script->key, err) < 0 ||
        msg_unpack(request, err, "{s:s}", "kind", &script->kind) < 0 ||
        perilog_settings_read(&script->settings, all->module, script->kind,
                              err) < 0) {
        destroy(script);
        return -1;
    }
    if (script->settings.command.count == 0) /* it was just unconfigured */
        answer(script, 0, NULL);
    else if (start(script, err) < 0)
        answer(script, W_EXITCODE(process_spawn_exit_code(err), 0),
               xasprintf("could not start: %s", err->text));
    return 0;
}

static int on_interrupt(void *self, struct msg *msg, struct error *err)
{
    struct perilogs *all = self;
    struct script *script;
    struct exec_key key;

    if (exec_unpack_key(msg, &key, err) < 0)
        return -1;
    DL_SEARCH_SCALAR(all->scripts, script, key.id, key.id);
    if (script && script->state == RUNNING &&
        script->settings.cancel_on_exception) {
        script->state = INTERRUPTED;
        terminate(script);
    }
    return 0;
}

static void *load(struct module *module, struct error *err)
{
    struct perilogs *all = xcalloc(1, sizeof(*all));

    all->module = module;
    return all;
}

static int configure(void *self, struct error *err)
{
    return perilog_settings_check(((struct perilogs *)self)->module, err);
}

const struct module_type perilog_module = {
    .name = "perilog",
    .load = load,
    .unload = free,
    .configure = configure,
    .handlers =
        (const struct handler[]){
            {"perilog.run", on_run, HANDLER_INTERNAL},
            {"perilog.interrupt", on_interrupt, HANDLER_INTERNAL},
            {0},
        },
};
