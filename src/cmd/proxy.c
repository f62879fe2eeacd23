/* An instance on this host is reached directly, and we only watch it.  For one
 * on another host we listen on a socket, and tunnel its clients through ssh. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "cmd/command.h"
#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/base/children.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/message/dial.h"
#include "common/message/tunnel.h"

enum { FLAG_RECONNECT = FLAG_LONG_ONLY, RECONNECT_S = 2 };
#define PAUSE_S 0.25

struct proxy {
    struct ev_loop *loop;
    struct uri uri;
    bool hangs_up, reconnects;
    struct carrier carrier;
    struct tunnel *tunnel; /* NULL if the instance is on this host */
    char *dir;             /* of our socket */
    ev_io watcher;         /* that socket, or else a connection to the broker */
    ev_timer retry;
    ev_timer pause; /* of that socket, after running out of descriptors */
    bool turning_away;
    pid_t pid;
    int exit_code;
};

static void on_lost(void *arg)
{
    struct proxy *proxy = arg;

    carrier_end(&proxy->carrier);
    if (!proxy->pid)
        return;
    complain("lost the connection to the instance%s",
             proxy->reconnects ? "; trying to reconnect" : "");
    if (proxy->reconnects) {
        ev_timer_again(proxy->loop, &proxy->retry);
    } else if (proxy->hangs_up) {
        kill(proxy->pid, SIGHUP);
        kill(proxy->pid, SIGCONT);
    }
}

static void on_broker_gone(struct ev_loop *loop, ev_io *watcher, int events)
{
    ev_io_stop(loop, watcher);
    close(watcher->fd);
    on_lost(watcher->data);
}

static int connect_up(struct proxy *proxy, struct error *err)
{
    int fd = dial(&proxy->uri, true, &proxy->carrier, err);

    if (fd < 0)
        return -1;
    if (proxy->tunnel) {
        tunnel_attach(proxy->tunnel, fd);
    } else {
        ev_io_init(&proxy->watcher, on_broker_gone, fd, EV_READ);
        ev_io_start(proxy->loop, &proxy->watcher);
    }
    return 0;
}

static void on_retry(struct ev_loop *loop, ev_timer *timer, int events)
{
    if (connect_up(timer->data, &(struct error){0}) == 0) {
        ev_timer_stop(loop, timer);
        complain("reconnected");
    }
}

/* One that cannot be taken stays queued, and would wake the loop at once. */
static void on_client(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct proxy *proxy = watcher->data;
    int fd = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC);

    if (fd >= 0) {
        proxy->turning_away = false;
        tunnel_add(proxy->tunnel, fd);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        if (!proxy->turning_away)
            complain("cannot take a client for now: %m");
        proxy->turning_away = true;
        ev_io_stop(loop, watcher);
        ev_timer_again(loop, &proxy->pause);
    }
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    ev_timer_stop(loop, timer);
    ev_io_start(loop, &((struct proxy *)timer->data)->watcher);
}

/* The folder is private, which keeps other users out.  Returns the URI. */
static char *listen_for_clients(struct proxy *proxy)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct error err;

    if (!(proxy->dir = files_make_temp_dir(&err)))
        die("%s", err.text);
    AUTO(free) char *path = xasprintf("%s/local", proxy->dir);
    /* As a broker does, where the path is too long for an address. */
    if (strlen(path) < sizeof(address.sun_path))
        memcpy(address.sun_path, path, strlen(path));
    else
        snprintf(address.sun_path, sizeof(address.sun_path),
                 "/proc/%d/fd/%d/local", getpid(),
                 open(proxy->dir, O_PATH | O_CLOEXEC));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        listen(fd, SOMAXCONN) < 0) {
        error_set(&err, errno, "cannot listen on %s: %m", path);
        files_remove_tree(proxy->dir);
        die("%s", err.text);
    }
    ev_io_init(&proxy->watcher, on_client, fd, EV_READ);
    ev_io_start(proxy->loop, &proxy->watcher);
    return xasprintf("local://%s", address.sun_path);
}

static void on_signal(void *arg, int signum, bool from_terminal)
{
    struct proxy *proxy = arg;

    if (proxy->pid && (!from_terminal || signum == SIGHUP))
        kill(proxy->pid, signum);
}

static void on_exited(void *arg, int wait_status)
{
    struct proxy *proxy = arg;

    proxy->pid = 0;
    proxy->exit_code = process_exit_code(wait_status);
}

static void run_program(struct proxy *proxy, char *const *command,
                        const struct env *env)
{
    AUTO(strv) struct strv argv = {0};

    process_add_command(&argv, command, env);
    struct spawn spawn = {
        .argv = argv.items, .env = env, .death_signal = SIGHUP};
    struct signals signals = {0};
    struct error err = {0};
    struct children *children = children_create(proxy->loop, &err);

    if (!children ||
        signals_start(&signals, proxy->loop, signals_passed_on, on_signal,
                      proxy, &err) < 0 ||
        (proxy->pid = process_spawn(&spawn, &err)) < 0) {
        complain("%s", err.text);
        proxy->pid = 0;
        proxy->exit_code = process_spawn_exit_code(&err);
    } else {
        children_watch(children, proxy->pid, on_exited, proxy);
    }
    while (proxy->pid)
        ev_run(proxy->loop, EVRUN_ONCE);
    ev_timer_stop(proxy->loop, &proxy->retry);
    ev_run(proxy->loop, EVRUN_NOWAIT); /* what it sent as it went */
    signals_stop(&signals, proxy->loop);
    children_destroy(children);
}

static int run(struct cli *cli)
{
    struct proxy proxy = {ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV),
                          .hangs_up = true};
    AUTO(env) struct env env = {0};
    struct error err;

    for (int key; (key = cli_next(cli));) {
        proxy.hangs_up &= key != 'n';
        proxy.reconnects |= key == FLAG_RECONNECT;
    }
    cli_expect(cli, 1, -1);
    AUTO(free) char *target = resolve_target(cli->argv[0], false);
    check(uri_decode(&proxy.uri, target, &err), &err);
    ev_timer_init(&proxy.retry, on_retry, 0, RECONNECT_S);
    ev_timer_init(&proxy.pause, on_pause_over, 0, PAUSE_S);
    proxy.watcher.data = proxy.retry.data = proxy.pause.data = &proxy;
    process_raise_fd_limit();
    if (!uri_is_here(&proxy.uri))
        proxy.tunnel = tunnel_create(proxy.loop, NULL, on_lost, &proxy);
    if (connect_up(&proxy, &err) < 0)
        die("cannot connect to the Flux instance at %s: %s", target, err.text);

    AUTO(free) char *local =
        proxy.tunnel ? listen_for_clients(&proxy) : uri_to_local(target);
    env_load(&env);
    env_set(&env, "FLUX_URI", local);
    if (proxy.tunnel)
        env_set(&env, "FLUX_PROXY_REMOTE", proxy.uri.authority);
    run_program(&proxy, cli->argv + 1, &env);

    tunnel_destroy(proxy.tunnel);
    carrier_end(&proxy.carrier);
    if (proxy.dir)
        files_remove_tree(proxy.dir);
    free(proxy.dir);
    uri_clear(&proxy.uri);
    ev_loop_destroy(proxy.loop);
    return proxy.exit_code;
}

static const struct flag flags[] = {
    {'n', "nohup", NULL, "Send no SIGHUP if the instance is lost"},
    {FLAG_RECONNECT, "reconnect", NULL, "Connect again if it is lost"},
    {'f', "force", NULL, "No effect: versions are not compared"},
    {0},
};

const struct command proxy_command = {
    "proxy",
    "TARGET [COMMAND [ARGS...]]",
    "Run a command or shell that talks to another instance",
    {flags},
    .wraps = true,
    .run = run};
