#include "cmd/support/test_instance.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "cmd/complain.h"
#include "common/base/alloc.h"
#include "common/base/children.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/pmi/server.h"

/* Between asking the brokers to go and killing them. */
#define KILL_DELAY_S 10.0
/* If one cannot start, rank 0 most likely cannot either, and will say why. */
#define EXPLANATION_DELAY_S 1.0

struct broker {
    struct launcher *launcher;
    int rank;
    pid_t pid; /* 0 once it has gone */
};

struct launcher {
    const struct test_instance *plan;
    struct ev_loop *loop;
    struct children *children;
    struct pmi_server *pmi;
    char *rundir; /* NULL if the user chose one */
    struct broker *brokers;
    int live, code;
    bool crashed; /* rank 0, which has a statedir: its jobs may outlive it */
    bool ending;  /* the brokers have been asked to go */
    ev_timer deadline;
};

static bool user_chose(const struct test_instance *plan, const char *attribute)
{
    for (size_t i = 0; i < plan->arguments.count; i++)
        if (strstr(plan->arguments.items[i], attribute))
            return true;
    return false;
}

static void set_deadline(struct launcher *launcher, double seconds)
{
    ev_timer_stop(launcher->loop, &launcher->deadline);
    ev_timer_set(&launcher->deadline, MIN(seconds, 1e9), 0);
    ev_timer_start(launcher->loop, &launcher->deadline);
}

/* The first time it asks, and the second it kills.  A needless SIGCONT would
 * hang a broker that a leak checker is stopping as it exits. */
static void end_all(struct launcher *launcher)
{
    for (int rank = 0; rank < launcher->plan->size; rank++) {
        pid_t pid = launcher->brokers[rank].pid;
        if (pid > 0 && kill(pid, launcher->ending ? SIGKILL : SIGTERM) == 0 &&
            process_look_up(pid).stopped)
            kill(pid, SIGCONT);
    }
    launcher->ending = true;
    set_deadline(launcher, KILL_DELAY_S);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct launcher *launcher = timer->data;

    complain("%s the remaining brokers, since one has exited",
             launcher->ending ? "killing" : "stopping");
    launcher->code = MAX(launcher->code, EXIT_FAILURE);
    end_all(launcher);
}

static void on_broker_reaped(void *arg, int wait_status)
{
    struct broker *broker = arg;
    struct launcher *launcher = broker->launcher;
    bool booted = pmi_server_has_finalized(launcher->pmi, broker->rank);
    bool counts = broker->rank == 0 || !booted || !launcher->plan->leader_only;
    bool by_us = launcher->ending && WIFSIGNALED(wait_status);

    broker->pid = 0;
    if (WIFSIGNALED(wait_status) && !by_us) {
        AUTO(free) char *how = process_describe_end(wait_status);
        complain("the broker of rank %d %s", broker->rank, how);
    }
    if (counts && !by_us && (broker->rank == 0 || !launcher->ending))
        launcher->code = MAX(launcher->code, process_exit_code(wait_status));
    if (broker->rank == 0 && WIFSIGNALED(wait_status) && !by_us)
        launcher->crashed = user_chose(launcher->plan, "statedir=");
    if (--launcher->live == 0)
        ev_break(launcher->loop, EVBREAK_ALL);
    else if (broker->rank == 0 && launcher->crashed)
        set_deadline(launcher, KILL_DELAY_S); /* they go by themselves */
    else if (broker->rank == 0 && !launcher->ending)
        end_all(launcher);
    else if (counts && !ev_is_active(&launcher->deadline))
        set_deadline(launcher, booted ? launcher->plan->exit_timeout
                                      : EXPLANATION_DELAY_S);
}

/* A key reaches the whole process group by itself. */
static void on_signal(void *arg, int signum, bool from_terminal)
{
    const struct launcher *launcher = arg;

    if (launcher->brokers[0].pid > 0 && (!from_terminal || signum == SIGHUP))
        kill(launcher->brokers[0].pid, signum);
}

static void on_pmi_broken(void *arg, int rank, const char *why)
{
    complain("the broker of rank %d broke the PMI protocol with %s", rank, why);
}

static void on_pmi_abort(void *arg, int rank, int code, const char *message)
{
    on_pmi_broken(arg, rank, "an abort");
}

static void build_arguments(const struct launcher *launcher, int rank,
                            struct strv *argv)
{
    const struct test_instance *plan = launcher->plan;

    strv_extend(argv, plan->program.items);
    if (launcher->rundir) {
        strv_take(argv, xasprintf("--setattr=rundir=%s", launcher->rundir));
        if (rank == 0) /* it goes last, and even if we are killed */
            strv_add(argv, "--setattr=rundir-cleanup=1");
    }
    if (plan->hosts.count)
        strv_take(argv,
                  xasprintf("--setattr=hostname=%s", plan->hosts.items[rank]));
    strv_extend(argv, plan->arguments.items);
    strv_add(argv, "--");
    if (rank == 0)
        strv_extend(argv, plan->command);
}

static int start_broker(struct launcher *launcher, int rank, struct error *err)
{
    AUTO(strv) struct strv argv = {0};
    AUTO(env) struct env env = {0};

    build_arguments(launcher, rank, &argv);
    if (launcher->plan->verbose) {
        AUTO(free) char *line = strv_join(&argv, " ");
        complain("%d: %s", rank, line);
    }
    if (launcher->plan->no_exec)
        return 0;
    env_load(&env);
    AUTO(fd) int pmi_fd = pmi_server_connect(launcher->pmi, rank, 0, &env, err);
    if (pmi_fd < 0)
        return -1;
    pid_t pid = process_spawn(&(struct spawn){.argv = argv.items,
                                              .env = &env,
                                              .inherit_fd = pmi_fd,
                                              .death_signal = SIGTERM},
                              err);
    if (pid < 0)
        return -1;
    launcher->brokers[rank] = (struct broker){launcher, rank, pid};
    launcher->live++;
    children_watch(launcher->children, pid, on_broker_reaped,
                   &launcher->brokers[rank]);
    return 0;
}

static void start_all(struct launcher *launcher)
{
    struct error err;

    for (int rank = 0; rank < launcher->plan->size && !launcher->ending;
         rank++) {
        if (start_broker(launcher, rank, &err) < 0) {
            complain("cannot start the broker of rank %d: %s", rank, err.text);
            launcher->code = EXIT_FAILURE;
            end_all(launcher);
        }
    }
}

int test_instance_run(const struct test_instance *plan)
{
    static const struct pmi_server_ops ops = {NULL, on_pmi_abort,
                                              on_pmi_broken};
    struct launcher launcher = {.plan = plan,
                                .loop = ev_loop_new(EVFLAG_NOENV)};
    struct signals signals;
    struct error err;

    process_raise_fd_limit();
    /* A shell may have the terminal. */
    signals_block((int[]){SIGTTOU, SIGPIPE, 0});
    if (signals_start(&signals, launcher.loop, signals_passed_on, on_signal,
                      &launcher, &err) < 0 ||
        !(launcher.children = children_create(launcher.loop, &err)) ||
        (!user_chose(plan, "rundir=") &&
         !(launcher.rundir = files_make_temp_dir(&err))))
        die("%s", err.text);
    launcher.brokers = xcalloc(plan->size, sizeof(*launcher.brokers));
    launcher.pmi = pmi_server_create(
        launcher.loop, &(struct pmi_server_config){
                           "test", plan->size, plan->size, &ops, &launcher});
    ev_init(&launcher.deadline, on_deadline);
    launcher.deadline.data = &launcher;

    start_all(&launcher);
    if (launcher.live > 0)
        ev_run(launcher.loop, 0);

    if (!launcher.crashed)
        children_end_strays(launcher.children);
    if (launcher.rundir && !launcher.crashed)
        files_remove_tree(launcher.rundir);
    pmi_server_destroy(launcher.pmi);
    children_destroy(launcher.children);
    signals_stop(&signals, launcher.loop);
    ev_loop_destroy(launcher.loop);
    free(launcher.brokers);
    free(launcher.rundir);
    return launcher.code;
}
