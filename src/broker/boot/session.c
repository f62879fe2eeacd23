#include "broker/boot/session.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include "broker/boot/launcher.h"
#include "broker/boot/slurm_step.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "common/format/duration.h"

#define METHODS "FLUX_PMI_CLIENT_METHODS"

static bool is_socket(const char *number)
{
    struct stat status;
    int64_t fd;

    return text_to_int(number, 0, INT32_MAX, &fd, NULL) == 0 &&
           fstat((int)fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

/* NULL if there is no launcher; "" if there is no way to talk to it. */
static const char *choose_methods(void)
{
    const char *wanted = getenv(METHODS), *fd = getenv("PMI_FD");
    const struct launcher *launcher = launcher_of_several();

    if (wanted && wanted[strspn(wanted, " ")])
        return wanted;
    /* An mpirun that is itself a task closes PMI_FD, but leaves it set. */
    if (getenv("PMIX_RANK") && !(fd && is_socket(fd)))
        return "pmix";
    if (fd)
        return "simple";
    return launcher ? launcher->methods : NULL;
}

bool session_is_needed(void)
{
    return choose_methods() != NULL;
}

static int watch(struct session *session, int fd)
{
    return epoll_ctl(session->cancel, EPOLL_CTL_ADD, fd,
                     &(struct epoll_event){.events = EPOLLIN});
}

static int open_cancel(struct session *session, struct error *err)
{
    double seconds;

    if (duration_decode(session->timeout, &seconds, err) < 0)
        return -1;
    long long nanos = (long long)(fmin(seconds, 1e9) * 1e9) + 1;
    struct itimerspec once = {
        .it_value = {nanos / 1000000000, nanos % 1000000000}};

    session->signals = signals_open((int[]){SIGINT, SIGTERM, SIGHUP, 0}, err);
    session->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    session->cancel = epoll_create1(EPOLL_CLOEXEC);
    if (timerfd_settime(session->timer, 0, &once, NULL) < 0 ||
        watch(session, session->signals) < 0 ||
        watch(session, session->timer) < 0)
        return fail(err, "cannot watch for signals and the time: %m");
    return 0;
}

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

/* library may be NULL. */
static int open_bridge(struct session *session, const char *name,
                       const char *library, struct error *err)
{
    const struct launcher *launcher = launcher_of_several();
    AUTO(free) char *bridge = install_path(INSTALL_PMI_BRIDGE);
    AUTO(env) struct env env = {0};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(err, "cannot make a socket: %m");
    env_load(&env);
    int result = aide_start(
        &session->aide, (char *[]){bridge, (char *)name, (char *)library, NULL},
        &env, ends[1], err);
    close(ends[1]);
    if (result < 0) {
        close(ends[0]);
        return -1;
    }
    if (!(session->pmi = pmi_client_adopt(ends[0], NULL, session->cancel, err)))
        return -1;
    /* That is what a library says when its own launcher is not there.  If the
     * launcher tells no size, only the user can vouch for the library. */
    if (launcher && pmi_client_size(session->pmi) == 1 &&
        (launcher->size || !getenv(METHODS)))
        return fail(err, "the library knows of no other task");
    return 0;
}

static int open_method(struct session *session, const char *method,
                       struct error *err)
{
    AUTO(free) char *name = xstrndup(method, strcspn(method, ":"));
    const char *library = text_after(method + strlen(name), ":");

    if (streq(method, "simple"))
        return (session->pmi = pmi_client_create(session->cancel, err)) ? 0
                                                                        : -1;
    if (streq(method, "slurm"))
        return slurm_step_open(session, err);
    if (streq(name, "pmix") || streq(name, "libpmi") || streq(name, "libpmi2"))
        return open_bridge(session, name, library, err);
    return fail(err, "no such method (there are simple, pmix, slurm, libpmi2, "
                     "libpmi and single)");
}

/* What the aide said is a better reason than that the connection closed. */
static char *find_reason(const struct session *session, const struct error *err)
{
    AUTO(strv) struct strv lines = {0};

    aide_read(&session->aide, &lines);
    AUTO(free) char *said = strv_join(&lines, "; ");
    if (is_readable(session->timer))
        return xasprintf(
            "not all of them came within %s (broker.phase-timeout)%s%.400s",
            session->timeout, *said ? ": " : "", said);
    return xasprintf("%s: %.400s", session->method,
                     *said ? said : text_after(err->text, "PMI: ") ?: err->text);
}

static int give_up(const struct session *session, const char *reason,
                   struct error *err)
{
    const struct launcher *launcher = launcher_of_several();

    if (is_readable(session->signals))
        return fail_code(err, EINTR, "interrupted");
    if (!launcher)
        return fail(err, "cannot meet the launcher's other tasks: %s", reason);
    return fail(
        err,
        "cannot meet the other tasks that %s started: %s; %s, or set " METHODS
        "=single for an instance of one in each task",
        launcher->name, reason,
        is_readable(session->timer) ? "have every task run 'flux start'"
                                    : launcher->advice);
}

int session_explain(struct session *session, struct error *err)
{
    AUTO(free) char *reason = find_reason(session, err);
    return give_up(session, reason, err);
}

static void close_method(struct session *session)
{
    pmi_client_destroy(STEAL(session->pmi));
    auto_fd(&session->lender);
    aide_clear(&session->aide);
    free(STEAL(session->method));
}

static int open_first(struct session *session, struct error *err)
{
    AUTO(strv) struct strv methods = {0}, reasons = {0};

    strv_split(&methods, choose_methods() ?: "single", " ");
    for (size_t i = 0; i < methods.count && !is_readable(session->cancel);
         i++) {
        close_method(session);
        session->method = xstrdup(methods.items[i]);
        if (!streq(session->method, "single")) {
            if (open_method(session, session->method, err) == 0)
                return 0;
            strv_take(&reasons, find_reason(session, err));
        } else if (i == 0 || !launcher_of_several()) { /* never by default */
            return 0;
        }
    }
    AUTO(free) char *all = strv_join(&reasons, "; ");
    return give_up(session, *all ? all : "it offers no PMI", err);
}

struct session *session_open(const char *timeout, struct error *err)
{
    AUTO(session) struct session *session = xmalloc(sizeof(*session));

    *session = (struct session){.timeout = timeout,
                                .cancel = -1,
                                .signals = -1,
                                .timer = -1,
                                .lender = -1};
    if (open_cancel(session, err) < 0 || open_first(session, err) < 0)
        return NULL;
    return STEAL(session);
}

int session_finish(struct session *session, struct error *err)
{
    if (pmi_client_finalize(session->pmi, err) < 0)
        return -1;
    pmi_client_destroy(STEAL(session->pmi));
    auto_fd(&session->lender);
    aide_await(&session->aide, session->cancel);
    return 0;
}

void session_destroy(struct session *session)
{
    if (!session)
        return;
    close_method(session);
    auto_fd(&session->cancel);
    auto_fd(&session->signals);
    auto_fd(&session->timer);
    free(session);
}
