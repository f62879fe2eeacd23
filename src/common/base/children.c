#include "common/base/children.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/text.h"

struct child {
    pid_t pid;
    child_fn *callback;
    void *arg;
    UT_hash_handle hh;
};

struct children {
    struct ev_loop *loop;
    struct signals sigchld;
    struct child *watched;
    void (*strays_reaped)(void *arg);
    void *strays_arg;
    usage_fn *used;
    void *used_arg;
};

static struct child *find(struct children *children, pid_t pid)
{
    struct child *child;
    HASH_FIND_INT(children->watched, &pid, child);
    return child;
}

void children_watch(struct children *children, pid_t pid, child_fn *callback,
                    void *arg)
{
    struct child *child = xmalloc(sizeof(*child));

    *child = (struct child){.pid = pid, .callback = callback, .arg = arg};
    HASH_ADD_INT(children->watched, pid, child);
}

void children_unwatch(struct children *children, pid_t pid)
{
    struct child *child = find(children, pid);

    if (child)
        HASH_DEL(children->watched, child);
    free(child);
}

void children_watch_strays(struct children *children,
                           void (*callback)(void *arg), void *arg)
{
    children->strays_reaped = callback;
    children->strays_arg = arg;
}

void children_watch_usage(struct children *children, usage_fn *callback,
                          void *arg)
{
    children->used = callback;
    children->used_arg = arg;
}

static void on_sigchld(void *arg, int signum, bool from_terminal)
{
    struct children *children = arg;
    bool stray = false;
    struct rusage usage;
    int status;

    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        if (children->used)
            children->used(children->used_arg, &usage);
        struct child *child = find(children, pid);
        if (!child) {
            stray = true;
            continue;
        }
        struct child ended = *child;
        children_unwatch(children, pid);
        ended.callback(ended.arg, status);
    }
    if (stray && children->strays_reaped)
        children->strays_reaped(children->strays_arg);
}

void children_await(struct children *children, int milliseconds)
{
    ev_io *reader = &children->sigchld.reader;

    if (poll(&(struct pollfd){reader->fd, POLLIN}, 1, milliseconds) > 0)
        ev_invoke(children->loop, reader, EV_READ);
}

struct children *children_create(struct ev_loop *loop, struct error *err)
{
    AUTO(free) struct children *children = xcalloc(1, sizeof(*children));

    children->loop = loop;
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, statuses would be lost */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (signals_start(&children->sigchld, loop, (int[]){SIGCHLD, 0}, on_sigchld,
                      children, err) < 0)
        return NULL;
    return STEAL(children);
}

void children_destroy(struct children *children)
{
    if (!children)
        return;
    while (children->watched)
        children_unwatch(children, children->watched->pid);
    signals_stop(&children->sigchld, children->loop);
    free(children);
}

static bool has_any(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

size_t children_visit_strays(struct children *children,
                             bool (*visit)(void *arg, pid_t pid), void *arg)
{
    if (!has_any())
        return 0; /* the usual case needs no search */

    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    size_t count = 0;
    pid_t self = getpid();
    for (struct dirent *entry; (entry = readdir(processes));) {
        int64_t pid;
        if (text_to_int(entry->d_name, 1, INT32_MAX, &pid, NULL) == 0 &&
            process_look_up((pid_t)pid).parent == self &&
            !find(children, (pid_t)pid) && visit(arg, (pid_t)pid))
            count++;
    }
    closedir(processes);
    return count;
}

static bool send_signal(void *signum, pid_t pid)
{
    return kill(pid, *(int *)signum) == 0;
}

size_t children_signal_strays(struct children *children, int signum)
{
    return children_visit_strays(children, send_signal, &signum);
}

/* A search reads every process of the host.  If all the brokers of a host made
 * one as they ended, that would take time as the square of their number. */
static bool strays_remain(struct children *children, int signum)
{
    if (signum == 0 && !children->watched)
        return has_any();
    return children_signal_strays(children, signum) > 0;
}

void children_end_strays(struct children *children)
{
    static const struct {
        int signum;
        double seconds;
    } steps[] = {{0, 0.5}, {SIGTERM, 0.5}, {SIGKILL, 2}};
    sigset_t sigchld;

    sigemptyset(&sigchld);
    sigaddset(&sigchld, SIGCHLD);
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        double end = clock_steady() + steps[i].seconds;
        while (clock_steady() < end) {
            while (waitpid(-1, NULL, WNOHANG) > 0)
                continue;
            if (!strays_remain(children, steps[i].signum))
                return;
            sigtimedwait(&sigchld, NULL,
                         &(struct timespec){.tv_nsec = 250000000});
        }
    }
}
