#include "common/base/process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <wordexp.h>

#include "common/base/alloc.h"

static struct rlimit original_fd_limit;

void process_raise_fd_limit(void)
{
    if (getrlimit(RLIMIT_NOFILE, &original_fd_limit) < 0)
        return;
    rlim_t most = original_fd_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

void process_ask_for_short_turns(void)
{
    enum { RESET_ON_FORK = 1, TURN_NS = 100000 };
    /* glibc has sched_setattr, and this struct, only since 2.41. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = {sizeof(attr), SCHED_OTHER, RESET_ON_FORK,
              getpriority(PRIO_PROCESS, 0), .runtime = TURN_NS};

    /* Or our children would lose the standing that the user has given us. */
    if (attr.nice >= 0 &&
        (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attr, 0);
}

void process_claim_stdio(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            abort();
}

int process_keep_only(int fd)
{
    int kept = dup2(fd, STDERR_FILENO + 1);

    fcntl(kept, F_SETFD, FD_CLOEXEC);
    closefrom(kept + 1);
    return kept;
}

char *process_find(const char *name, const struct env *env, int cwd)
{
    if (strchr(name, '/'))
        return xstrdup(name);

    const char *path = env_get(env, "PATH");
    int reason = ENOENT;
    for (path = path ? path : PROCESS_DEFAULT_PATH;; path++) {
        int size = (int)strcspn(path, ":");
        AUTO(free) char *file =
            xasprintf("%.*s/%s", size ? size : 1, size ? path : ".", name);
        struct stat status;
        if (fstatat(cwd, file, &status, 0) == 0 && S_ISREG(status.st_mode)) {
            if (faccessat(cwd, file, X_OK, 0) == 0)
                return STEAL(file);
            reason = EACCES;
        }
        if (!*(path += size))
            break;
    }
    errno = reason;
    return NULL;
}

/* Runs between vfork and exec, so it makes system calls only.  If it returns,
 * it is with errno, or with minus that if the process cannot be traced. */
static int become(const struct spawn *spawn, const char *file, int cwd)
{
    static char *const no_variables[] = {NULL};
    sigset_t none;

    if (spawn->new_session || spawn->on_terminal)
        setsid();
    else if (spawn->new_group)
        setpgid(0, 0);
    if (spawn->on_terminal && ioctl(spawn->stdio[1], TIOCSCTTY, 0) < 0)
        return errno;
    if (spawn->death_signal)
        prctl(PR_SET_PDEATHSIG, spawn->death_signal);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (spawn->stdio[fd])
            dup2(spawn->stdio[fd], fd);
    if (spawn->inherit_fd)
        fcntl(spawn->inherit_fd, F_SETFD, 0);
    if (original_fd_limit.rlim_cur != original_fd_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &original_fd_limit);
    for (size_t i = 0; spawn->limits && i < spawn->limits->count; i++)
        if (setrlimit(spawn->limits->items[i].resource,
                      &spawn->limits->items[i].value) < 0)
            return errno;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (spawn->stopped && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        return -errno;

    /* Unlike execve, execvpe gives a script with no "#!" to sh. */
    char *const *variables = spawn->env->vars.items;
    if (cwd == AT_FDCWD || fchdir(cwd) == 0)
        execvpe(file, spawn->argv, variables ? variables : no_variables);
    return errno;
}

/* reason is what become returned. */
static int explain(const struct spawn *spawn, const char *file, int cwd,
                   int reason, struct error *err)
{
    const char *name = spawn->argv[0];

    if (reason < 0)
        return fail_code(err, -reason, "%s: stopping it needs ptrace: %s", name,
                         strerror(-reason));
    if (reason == ENOENT && file && faccessat(cwd, file, F_OK, 0) == 0)
        return fail_code(err, ENOENT,
                         "%s: its interpreter is missing (check the #! line, "
                         "and for CRLF line ends)",
                         name);
    return fail_code(err, reason, "%s: %s", name, strerror(reason));
}

/* posix_spawn would do, but that it can neither restore a limit nor set a death
 * signal, and makes two system calls for each of 64 signals.  The child leaves
 * the reason for a failure in our own memory. */
static pid_t __attribute__((noinline))
start(const struct spawn *spawn, const char *file, int cwd,
      volatile int *reason)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

    if (pid == 0) {
        *reason = become(spawn, file, cwd); /* NOLINT(*-unix.Vfork) */
        _exit(EXIT_FAILURE);
    }
    if (pid < 0)
        *reason = errno;
    return pid;
}

static pid_t spawn_directly(const struct spawn *spawn, int cwd,
                            struct error *err)
{
    AUTO(free) char *file = process_find(spawn->argv[0], spawn->env, cwd);
    if (!file)
        return explain(spawn, NULL, cwd, errno, err);

    volatile int reason = 0;
    pid_t pid = start(spawn, file, cwd, &reason);
    if (reason == 0)
        return pid;
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return explain(spawn, file, cwd, reason, err);
}

/* Returns only if it fails. */
static void become_after_prologue(const struct spawn *spawn, int cwd,
                                  struct error *err)
{
    int result = spawn->prologue(spawn->arg, err);

    fflush(NULL);
    if (result < 0) {
        err->code = ECANCELED;
        return;
    }
    AUTO(free) char *file = process_find(spawn->argv[0], spawn->env, cwd);
    explain(spawn, file, cwd, file ? become(spawn, file, cwd) : errno, err);
}

/* The child writes any error to a pipe, which its exec would close. */
static pid_t spawn_with_prologue(const struct spawn *spawn, int cwd,
                                 struct error *err)
{
    struct error why = {0};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return explain(spawn, NULL, cwd, errno, err);
    AUTO(fd) int ours = ends[0], theirs = ends[1];
    fflush(NULL); /* or both would write what is buffered */
    pid_t pid = fork();
    if (pid < 0)
        return explain(spawn, NULL, cwd, errno, err);
    if (pid == 0) {
        become_after_prologue(spawn, cwd, &why);
        _exit(write(theirs, &why, sizeof(why)) < 0 ? 126 : EXIT_FAILURE);
    }
    auto_fd(&theirs);
    if (TEMP_FAILURE_RETRY(read(ours, &why, sizeof(why))) <= 0)
        return pid;
    waitpid(pid, NULL, 0);
    return fail_code(err, why.code, "%s", why.text);
}

/* If it ends instead, it is left to be reaped. */
static void await_stop(pid_t pid)
{
    siginfo_t info;
    TEMP_FAILURE_RETRY(waitid(P_PID, pid, &info, WSTOPPED | WEXITED | WNOWAIT));
}

static pid_t spawn_in(const struct spawn *spawn, int cwd, struct error *err)
{
    pid_t pid = spawn->prologue ? spawn_with_prologue(spawn, cwd, err)
                                : spawn_directly(spawn, cwd, err);

    /* Being traced, it traps at its exec.  A process can have but one tracer,
     * so we trade that for a plain stop, and leave the place to a debugger. */
    if (pid > 0 && spawn->stopped) {
        await_stop(pid);
        ptrace(PTRACE_DETACH, pid, NULL, (long)SIGSTOP);
        await_stop(pid);
    }
    return pid;
}

pid_t process_spawn(const struct spawn *spawn, struct error *err)
{
    AUTO(env) struct env ours = {0};
    struct spawn complete = *spawn;

    if (!spawn->env) {
        env_load(&ours);
        complete.env = &ours;
        spawn = &complete;
    }
    if (!spawn->cwd)
        return spawn_in(spawn, AT_FDCWD, err);
    AUTO(fd) int cwd = open(spawn->cwd, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (cwd < 0 || faccessat(cwd, ".", X_OK, 0) < 0)
        return fail_code(err, ENOTDIR, "cannot enter the directory %s: %m",
                         spawn->cwd);
    return spawn_in(spawn, cwd, err);
}

int process_capture(struct spawn spawn, struct buffer *output,
                    struct error *err)
{
    int ends[2], status;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail(err, "cannot run %s: %m", spawn.argv[0]);
    AUTO(fd) int ours = ends[0];
    spawn.stdio[STDOUT_FILENO] = ends[1];
    pid_t pid = process_spawn(&spawn, err);
    close(ends[1]);
    if (pid < 0)
        return -1;
    buffer_read_all(output, ours);
    if (waitpid(pid, &status, 0) < 0)
        return fail(err, "cannot wait for %s: %m", spawn.argv[0]);
    return status;
}

static bool is_shell_line(char *const *command)
{
    return !command[1] && strpbrk(command[0], " \t\n;&|<>()$`*?") &&
           access(command[0], X_OK) < 0;
}

void process_add_command(struct strv *argv, char *const *command,
                         const struct env *env)
{
    const char *shell = env_get(env, "SHELL");

    if (!command[0] || is_shell_line(command)) {
        strv_add(argv, shell && *shell ? shell : "/bin/sh");
        if (command[0])
            strv_add(argv, "-c");
    }
    strv_extend(argv, command);
}

int process_split_command(struct strv *argv, const char *text,
                          struct error *err)
{
    size_t before = argv->count;
    wordexp_t words;

    if (strchr(text, '/') && access(text, X_OK) == 0) {
        strv_add(argv, text);
    } else if (wordexp(text, &words, WRDE_NOCMD) == 0) {
        strv_extend(argv, words.we_wordv);
        wordfree(&words);
    }
    if (argv->count == before)
        return fail(err, "'%s' must be a program and its options", text);
    return 0;
}

int process_exit_code(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

int process_spawn_exit_code(const struct error *err)
{
    if (err->code == ECANCELED)
        return EXIT_FAILURE;
    return err->code == ENOENT ? 127 : 126;
}

char *process_describe_end(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return xasprintf("exited with status %d", WEXITSTATUS(wait_status));
    return xasprintf("was killed by signal %d (%s)", WTERMSIG(wait_status),
                     strsignal(WTERMSIG(wait_status)));
}

struct process_status process_look_up(pid_t pid)
{
    AUTO(free) char *path = xasprintf("/proc/%d/stat", pid);
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    char line[256] = ""; /* "PID (NAME) STATE PARENT ..." */
    const char *name_end;

    if (fd < 0 || read(fd, line, sizeof(line) - 1) < 0 ||
        !(name_end = strrchr(line, ')')))
        return (struct process_status){0};
    return (struct process_status){
        (pid_t)strtol(name_end + strlen(") S"), NULL, 10), name_end[2] == 'T'};
}

const char *process_boot_id(void)
{
    static char id[sizeof("01234567-89ab-cdef-0123-456789abcdef")];

    if (*id)
        return id;
    AUTO(fd) int fd =
        open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    (void)!read(fd, id, sizeof(id) - 1);
    return id;
}
