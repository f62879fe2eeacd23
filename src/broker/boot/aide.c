#include "broker/boot/aide.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { OUTPUT_MAX = 64 << 10, GRACE_MS = 2000 };

int aide_start(struct aide *aide, char *const *argv, const struct env *env,
               int input, struct error *err)
{
    AUTO(fd) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int output = memfd_create("output", MFD_CLOEXEC);

    if (nothing < 0 || output < 0)
        return fail(err, "cannot start %s: %m", argv[0]);
    aide->output = output;
    struct spawn spawn = {
        .argv = argv,
        .env = env,
        .stdio = {input < 0 ? nothing : input, output, output},
        .death_signal = SIGTERM};
    pid_t pid = process_spawn(&spawn, err);
    if (pid < 0)
        return -1;
    aide->pid = pid;
    aide->exited = (int)syscall(SYS_pidfd_open, pid, 0);
    return aide->exited < 0 ? fail(err, "cannot watch %s: %m", argv[0]) : 0;
}

static bool await_exit(const struct aide *aide, int cancel_fd, int timeout_ms)
{
    struct pollfd ready[] = {{.fd = aide->exited, .events = POLLIN},
                             {.fd = cancel_fd, .events = POLLIN}};

    TEMP_FAILURE_RETRY(poll(ready, ARRAY_SIZE(ready), timeout_ms));
    return ready[0].revents != 0;
}

void aide_await(const struct aide *aide, int cancel_fd)
{
    if (aide->pid > 0)
        await_exit(aide, cancel_fd, -1);
}

void aide_read(const struct aide *aide, struct strv *lines)
{
    char text[OUTPUT_MAX];
    ssize_t size =
        aide->output ? pread(aide->output, text, sizeof(text) - 1, 0) : 0;

    text[size < 0 ? 0 : size] = '\0';
    strv_split(lines, text, "\n");
}

void aide_clear(struct aide *aide)
{
    if (aide->pid > 0) {
        kill(aide->pid, SIGTERM); /* srun then ends its step */
        if (!await_exit(aide, -1, GRACE_MS))
            kill(aide->pid, SIGKILL);
        waitpid(aide->pid, NULL, 0);
    }
    if (aide->exited > 0)
        close(aide->exited);
    if (aide->output > 0)
        close(aide->output);
    *aide = (struct aide){0};
}
