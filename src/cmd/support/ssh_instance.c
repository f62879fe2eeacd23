/* If the first host is this one, rank 0 is our child, and runs the command.
 * Otherwise ssh starts it like the others, and the command runs here all the
 * same, under `flux proxy`. */
#include "cmd/support/ssh_instance.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "cmd/complain.h"
#include "cmd/support/roll_call.h"
#include "cmd/support/this_host.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "common/launch/starter.h"

#define REDRAW_S 0.1
/* For rank 0 to go when a launch is called off, and when the command ends. */
#define CALL_OFF_S 5.0
#define SHUTDOWN_S 300.0

struct launcher {
    struct launch_plan *plan;
    const char *ssh;
    char *const *command;
    double timeout_s;
    enum { CALLING, LINKING, RUNNING, ENDING } phase;
    bool leader_is_here, leader_ended;
    pid_t pid; /* rank 0 if it is here, or else the proxy; 0 if there is none */
    int code;

    struct ev_loop *loop;
    struct children *children;
    struct starter *starter;
    struct roll_call *roll;
    ev_timer deadline, redraw;
};

static bool settle_leader(struct strv *hosts)
{
    struct utsname system;

    uname(&system);
    if (this_host_is(hosts->items[0]))
        return true;
    for (size_t i = 1; i < hosts->count; i++) {
        if (streq(hosts->items[i], "localhost")) { /* to rank 0 it is not us */
            free(hosts->items[i]);
            hosts->items[i] = xstrdup(system.nodename);
        }
    }
    return false;
}

static void set_deadline(struct launcher *launcher, double seconds)
{
    ev_timer_stop(launcher->loop, &launcher->deadline);
    ev_timer_set(&launcher->deadline, seconds, 0);
    ev_timer_start(launcher->loop, &launcher->deadline);
}

static void end(struct launcher *launcher, int code)
{
    if (launcher->code == 0)
        launcher->code = code;
    if (launcher->phase == ENDING)
        return;
    set_deadline(launcher,
                 launcher->phase == RUNNING ? SHUTDOWN_S : CALL_OFF_S);
    launcher->phase = ENDING;
    roll_call_erase(launcher->roll);
    starter_hang_up(launcher->starter, 0);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct launcher *launcher = timer->data;

    if (launcher->phase != ENDING) {
        roll_call_time_out(launcher->roll, launcher->timeout_s);
        end(launcher, EXIT_FAILURE);
        return;
    }
    complain("gave up waiting for the broker on %s to exit",
             launcher->plan->hosts.items[0]);
    end(launcher, EXIT_FAILURE);
    launcher->leader_ended = true;
    launcher->pid = 0;
}

static void on_redraw(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct launcher *launcher = timer->data;

    if (launcher->phase == CALLING)
        roll_call_draw(launcher->roll);
    else
        ev_timer_stop(loop, timer);
}

static void on_proxy_reaped(void *arg, int wait_status)
{
    struct launcher *launcher = arg;

    launcher->pid = 0;
    end(launcher, process_exit_code(wait_status));
}

static void start_proxy(struct launcher *launcher, const char *uri)
{
    const char *host = launcher->plan->hosts.items[0];
    const char *path = text_after(uri, "local://");
    AUTO(free) char *flux = install_path(INSTALL_FLUX);
    AUTO(strv) struct strv argv = {0};
    AUTO(env) struct env env = {0};
    struct error err;

    strv_extend(&argv, (char *[]){flux, "proxy", NULL});
    strv_take(&argv,
              xasprintf(strchr(host, ':') ? "ssh://[%s]%s" : "ssh://%s%s", host,
                        path ? path : uri));
    strv_extend(&argv, launcher->command);
    env_load_user(&env);
    install_put_on_path(&env);
    env_set(&env, "FLUX_SSH", launcher->ssh);
    pid_t pid = process_spawn(&(struct spawn){.argv = argv.items,
                                              .env = &env,
                                              .death_signal = SIGHUP},
                              &err);
    if (pid < 0) {
        complain("cannot run %s", err.text);
        end(launcher, EXIT_FAILURE);
        return;
    }
    launcher->pid = pid;
    children_watch(launcher->children, pid, on_proxy_reaped, launcher);
}

static void on_leader_ended(struct launcher *launcher, int code)
{
    launcher->leader_ended = true;
    if (launcher->leader_is_here)
        launcher->pid = 0;
    /* Nothing tells the proxy of a host that has vanished. */
    if (launcher->pid > 0 && code != 0)
        kill(launcher->pid, SIGHUP);
    end(launcher, launcher->phase == CALLING ? EXIT_FAILURE : code);
    ev_timer_stop(launcher->loop, &launcher->deadline);
}

/* What rank 0 says steers the launch. */
static void follow_leader(struct launcher *launcher, json_t *report)
{
    struct launch_plan *plan = launcher->plan;
    json_t *fanout = json_path_get(report, "card.fanout");
    json_t *uri = json_object_get(report, "uri");
    json_t *ended = json_object_get(report, "ended");

    if (fanout && launcher->phase == CALLING) {
        plan->fanout = (int)MAX(json_integer_value(fanout), 1);
        for (int rank = 1; plan->flat && rank < (int)plan->hosts.count; rank++)
            starter_start(launcher->starter, rank);
    } else if (json_is_string(uri) && launcher->phase == LINKING) {
        launcher->phase = RUNNING;
        ev_timer_stop(launcher->loop, &launcher->deadline);
        starter_hang_up(launcher->starter, 1);
        if (!launcher->leader_is_here)
            start_proxy(launcher, json_string_value(uri));
    } else if (ended) {
        on_leader_ended(launcher, (int)json_integer_value(ended));
    }
}

static void on_report(void *arg, json_t *report)
{
    struct launcher *launcher = arg;
    struct roll_call *roll = launcher->roll;

    roll_call_note(roll, report);
    if (json_integer_at(report, "rank") == 0)
        follow_leader(launcher, report);
    /* One bad host dooms it, but the user is told of them all. */
    if (launcher->phase > LINKING || !roll_call_is_over(roll))
        return;
    if (roll_call_has_failed(roll)) {
        end(launcher, EXIT_FAILURE);
    } else if (launcher->phase == CALLING) {
        launcher->phase = LINKING;
        roll_call_erase(roll);
        starter_deal(launcher->starter, roll_call_cards(roll));
    }
}

/* A key reaches the whole process group by itself. */
static void on_signal(void *arg, int signum, bool from_terminal)
{
    struct launcher *launcher = arg;

    if (launcher->phase == ENDING && launcher->pid == 0)
        set_deadline(launcher, 0);
    else if (launcher->phase == CALLING || launcher->pid == 0)
        end(launcher, 128 + signum);
    else if (!from_terminal || signum == SIGHUP)
        kill(launcher->pid, signum);
}

static void start_leader(struct launcher *launcher)
{
    struct error err;

    if (!launcher->leader_is_here) {
        starter_start(launcher->starter, 0);
        launcher->leader_ended = roll_call_has_failed(launcher->roll);
    } else if ((launcher->pid = starter_start_here(
                    launcher->starter, launcher->command, &err)) < 0) {
        die("%s", err.text);
    }
}

int ssh_instance_run(struct launch_plan *plan, const char *ssh,
                     char *const *command, double timeout_s)
{
    struct launcher launcher = {.plan = plan,
                                .ssh = ssh,
                                .command = command,
                                .timeout_s = MIN(timeout_s, 1e9),
                                .leader_is_here = settle_leader(&plan->hosts),
                                .loop = ev_loop_new(EVFLAG_NOENV)};
    struct signals signals;
    struct error err;

    if (!command[0] && !isatty(STDIN_FILENO))
        die("cannot start an interactive shell: standard input is not a "
            "terminal (give a command to run)");
    process_raise_fd_limit();
    signals_block((int[]){SIGTTOU, SIGPIPE, 0});
    if (signals_start(&signals, launcher.loop, signals_passed_on, on_signal,
                      &launcher, &err) < 0 ||
        !(launcher.children = children_create(launcher.loop, &err)))
        die("%s", err.text);
    launcher.roll = roll_call_create(plan);
    launcher.starter = starter_create(launcher.loop, launcher.children, plan,
                                      launcher.timeout_s, on_report, &launcher);
    ev_timer_init(&launcher.deadline, on_deadline, launcher.timeout_s, 0);
    ev_timer_init(&launcher.redraw, on_redraw, 0, REDRAW_S);
    launcher.deadline.data = launcher.redraw.data = &launcher;
    ev_timer_start(launcher.loop, &launcher.deadline);
    ev_timer_start(launcher.loop, &launcher.redraw);

    start_leader(&launcher);
    while (!launcher.leader_ended || launcher.pid > 0)
        ev_run(launcher.loop, EVRUN_ONCE);

    starter_destroy(launcher.starter);
    children_end_strays(launcher.children);
    roll_call_destroy(launcher.roll);
    children_destroy(launcher.children);
    signals_stop(&signals, launcher.loop);
    ev_loop_destroy(launcher.loop);
    return launcher.code;
}
