/* What ssh runs for an ssh:// address: it joins standard input and output to a
 * broker's socket, or to a tunnel that leads there. */
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/utsname.h>

#include "cmd/command.h"
#include "common/base/process.h"
#include "common/message/dial.h"
#include "common/message/tunnel.h"

struct far_end {
    struct ev_loop *loop;
    const char *path;
    int watched; /* a connection that only shows whether the broker lives */
    int stream;
    struct tunnel *tunnel;
    bool broker_gone, proxy_gone;
};

static void copy(int from, int to)
{
    char chunk[64 << 10];
    ssize_t size, count = 0;

    while (count >= 0 && (size = read(from, chunk, sizeof(chunk))) > 0)
        for (ssize_t at = 0; at < size && count >= 0; at += count)
            count = write(to, chunk + at, size - at);
}

static void *copy_input(void *arg)
{
    int fd = *(int *)arg;

    copy(STDIN_FILENO, fd);
    shutdown(fd, SHUT_WR);
    return NULL;
}

static void start_thread(void *(*run)(void *arg), void *arg)
{
    pthread_t thread;

    if ((errno = pthread_create(&thread, NULL, run, arg)))
        die("cannot start a thread: %m");
    pthread_detach(thread);
}

static void on_proxy_gone(void *arg)
{
    ((struct far_end *)arg)->proxy_gone = true;
}

static void on_broker_gone(struct ev_loop *loop, ev_io *watcher, int events)
{
    ev_io_stop(loop, watcher);
    ((struct far_end *)watcher->data)->broker_gone = true;
}

static void *serve(void *arg)
{
    struct far_end *end = arg;
    struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    ev_io watcher = {.data = end};

    end->tunnel = tunnel_create(loop, end->path, on_proxy_gone, end);
    tunnel_attach(end->tunnel, end->stream);
    ev_io_init(&watcher, on_broker_gone, end->watched, EV_READ);
    ev_io_start(loop, &watcher);
    while (!(end->broker_gone || end->proxy_gone) ||
           !tunnel_is_idle(end->tunnel))
        ev_run(loop, EVRUN_ONCE);
    tunnel_destroy(end->tunnel);
    ev_loop_destroy(loop);
    return NULL;
}

/* Returns the descriptor that stands for the broker's. */
static int start_tunnel(struct far_end *end)
{
    char verdict;
    int pair[2];

    if (read(end->watched, &verdict, 1) != 1 ||
        write(STDOUT_FILENO, &verdict, 1) != 1 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        die("cannot relay to %s: %m", end->path);
    end->stream = pair[1];
    process_raise_fd_limit(); /* for as many clients as the proxy takes */
    start_thread(serve, end);
    return pair[0];
}

static int run(struct cli *cli)
{
    static struct far_end end; /* the threads outlast this function */
    static int fd;
    struct utsname system;
    struct error err;
    bool many = false;

    while (cli_next(cli))
        many = true;
    cli_expect(cli, 1, 1);
    signal(SIGPIPE, SIG_IGN);
    uname(&system);
    end.path = cli->argv[0];
    if ((end.watched = dial_socket(end.path, &err)) < 0)
        die("cannot connect to %s on %s: %s", end.path, system.nodename,
            err.text);
    fd = many ? start_tunnel(&end) : end.watched;
    start_thread(copy_input, &fd);
    copy(fd, STDOUT_FILENO);
    _exit(EXIT_SUCCESS);
}

static const struct flag flags[] = {
    {FLAG_LONG_ONLY, "many", NULL, "Carry all the clients of a flux proxy"},
    {0},
};

const struct command relay_command = {"relay",
                                      "PATH",
                                      "The far end of an ssh:// connection",
                                      {flags},
                                      .run = run};
