#include "common/message/dial.h"

#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/env.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/text.h"

/* A live broker admits a client at once; a stopped one never does. */
enum { ADMISSION_TIMEOUT_S = 30, FAREWELL_MS = 2000 };

int dial_socket(const char *path, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (strlen(path) >= sizeof(address.sun_path))
        return fail(err, "the path is too long for a socket");
    memcpy(address.sun_path, path, strlen(path));

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
        auto_fd(&fd);
        return fail_code(err, errno, "%m");
    }
    return fd;
}

/* For the remote user's shell, which may be a csh. */
static void add_quoted(struct buffer *line, const char *word)
{
    buffer_printf(line, "%s'", line->size ? " " : "");
    for (; *word; word++)
        buffer_printf(line, strchr("'!", *word) ? "'\\%c'" : "%c", *word);
    buffer_printf(line, "'");
}

static char *remote_command(const char *path, bool many)
{
    const char *chosen = getenv_or("FLUX_SSH_RCMD", NULL);
    AUTO(free) char *ours = install_path(INSTALL_FLUX);
    AUTO(buffer) struct buffer line = {0};

    if (chosen) {
        add_quoted(&line, chosen);
    } else {
        buffer_printf(&line, "sh -c 'PATH=\"$0:$PATH\" exec flux \"$@\"'");
        add_quoted(&line, dirname(ours));
    }
    buffer_printf(&line, " relay%s", many ? " --many" : "");
    add_quoted(&line, path);
    return buffer_finish(&line);
}

/* ssh stays in our process group, so that it can ask for a password.  But keys
 * are for us, who may need it to pass them on. */
static int ignore_keys(void *arg, struct error *err)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    return 0;
}

static int dial_ssh(const struct uri *uri, bool many, struct carrier *carrier,
                    struct error *err)
{
    AUTO(strv) struct strv argv = {0};
    int ends[2];

    if (process_split_command(&argv, getenv_or("FLUX_SSH", "ssh"), err) < 0)
        return fail(err, "FLUX_SSH: %s", err->text);
    if (uri->port)
        strv_extend(&argv, (char *[]){"-p", uri->port, NULL});
    strv_take(&argv, uri->user ? xasprintf("%s@%s", uri->user, uri->host)
                               : xstrdup(uri->host));
    strv_take(&argv, remote_command(uri->path, many));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(err, "%m");
    AUTO(fd) int theirs = ends[1];
    pid_t pid = process_spawn(&(struct spawn){.argv = argv.items,
                                              .stdio = {theirs, theirs},
                                              .death_signal = SIGTERM,
                                              .prologue = ignore_keys},
                              err);
    if (pid < 0) {
        close(ends[0]);
        return -1;
    }
    *carrier = (struct carrier){pid, fcntl(ends[0], F_DUPFD_CLOEXEC, 0)};
    return ends[0];
}

void carrier_end(struct carrier *carrier)
{
    struct pollfd ready = {.fd = carrier->fd, .events = POLLIN};
    char unwanted[BUFSIZ];

    if (!carrier->pid)
        return;
    shutdown(carrier->fd, SHUT_WR);
    while (poll(&ready, 1, FAREWELL_MS) > 0 &&
           read(carrier->fd, unwanted, sizeof(unwanted)) > 0)
        continue;
    close(carrier->fd);
    /* The program's own loop may have reaped it. */
    if (waitpid(carrier->pid, NULL, WNOHANG) == 0) {
        kill(carrier->pid, SIGKILL);
        waitpid(carrier->pid, NULL, 0);
    }
    carrier->pid = 0;
}

static int await_admission(int fd, bool remote, struct error *err)
{
    struct pollfd ready = {.fd = fd, .events = POLLIN};
    uint8_t verdict;

    if (poll(&ready, 1, ADMISSION_TIMEOUT_S * 1000) == 0)
        return fail(err, "its %s did not answer in %d seconds",
                    remote ? "host" : "broker", ADMISSION_TIMEOUT_S);
    if (read(fd, &verdict, 1) != 1)
        return fail(err, remote ? "ssh did not reach its broker"
                                : "its broker closed the connection");
    if (remote && verdict > EPERM)
        return fail(err, "the remote shell printed something as it started "
                         "(its start-up files must be silent)");
    return verdict ? fail(err, "%s", strerror(verdict)) : 0;
}

static struct {
    char *path;
    int fd;
} ahead;

void dial_ahead(const char *uri)
{
    AUTO(uri) struct uri parts = {0};

    if (!ahead.path && uri_decode(&parts, uri, NULL) == 0 &&
        uri_is_here(&parts) && (ahead.fd = dial_socket(parts.path, NULL)) >= 0)
        ahead.path = STEAL(parts.path);
}

static int dial_here(const char *path, struct error *err)
{
    if (!ahead.path || !streq(ahead.path, path))
        return dial_socket(path, err);
    free(STEAL(ahead.path));
    return ahead.fd;
}

int dial(const struct uri *uri, bool many, struct carrier *carrier,
         struct error *err)
{
    bool remote = !uri_is_here(uri);
    int fd =
        remote ? dial_ssh(uri, many, carrier, err) : dial_here(uri->path, err);

    if (fd < 0 || await_admission(fd, remote, err) == 0)
        return fd;
    close(fd);
    carrier_end(carrier);
    return -1;
}
