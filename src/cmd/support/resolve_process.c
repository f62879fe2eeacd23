/* resolve_process.c - finds an instance from its processes, through /proc. */
#include <glob.h>

#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/install.h"
#include "common/base/process.h"

/* NULL with errno set if it cannot be read. */
static const char *read_proc(struct buffer *text, const char *pid,
                             const char *name)
{
    AUTO(free) char *path = xasprintf("/proc/%s/%s", pid, name);
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 || buffer_read_all(text, fd) < 0 ? NULL : buffer_string(text);
}

/* Leaves env empty, with errno set, if the process is not ours to look at. */
static bool read_environment(struct env *env, const char *pid)
{
    AUTO(buffer) struct buffer text = {0};
    const char *entry = read_proc(&text, pid, "environ");

    for (size_t at = 0; entry && at < text.size; at += strlen(entry + at) + 1)
        if (strchr(entry + at, '='))
            strv_add(&env->vars, entry + at);
    return entry != NULL;
}

static bool is_broker(const char *pid)
{
    AUTO(buffer) struct buffer text = {0};

    return streq(read_proc(&text, pid, "comm") ?: "", "flux-broker\n");
}

/* Its own FLUX_URI, if it has one, is its parent's.  NULL if it has no child
 * with another. */
static char *find_brokers_uri(const char *pid, const struct env *own)
{
    AUTO(free) char *name = xasprintf("task/%s/children", pid);
    AUTO(buffer) struct buffer text = {0};
    AUTO(strv) struct strv children = {0};

    strv_split(&children, read_proc(&text, pid, name) ?: "", " \n");
    for (size_t i = 0; i < children.count; i++) {
        AUTO(env) struct env env = {0};
        read_environment(&env, children.items[i]);
        const char *uri = env_get(&env, "FLUX_URI");
        if (uri && !streq(uri, env_get(own, "FLUX_URI") ?: ""))
            return xstrdup(uri);
    }
    return NULL;
}

char *resolve_pid(const char *pid)
{
    AUTO(env) struct env env = {0};
    struct error err;

    if (text_to_int(pid, 1, INT32_MAX, &(int64_t){0}, &err) < 0)
        die("pid: %s", err.text);
    if (!read_environment(&env, pid))
        die(errno == ENOENT ? "there is no process %s"
                            : "cannot read the environment of process %s: %m",
            pid);
    if (is_broker(pid)) {
        char *uri = find_brokers_uri(pid, &env);
        if (!uri)
            die("process %s is a broker that has not finished starting", pid);
        return uri;
    }
    if (!env_get(&env, "FLUX_URI"))
        die("process %s is not inside a Flux instance (it has no FLUX_URI)",
            pid);
    return xstrdup(env_get(&env, "FLUX_URI"));
}

/* Slurm */

static bool has(const struct env *env, const char *name, const char *value)
{
    return streq(env_get(env, name) ?: "", value);
}

/* An instance hides Slurm's variables, so nested brokers are not found.  Hosts
 * that are containers may see each other's processes. */
char *resolve_slurm_here(const char *job)
{
    const char *node = getenv("SLURMD_NODENAME");
    glob_t found = {0};
    char *uri = NULL;

    glob("/proc/[0-9]*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !uri; i++) {
        const char *pid = text_after(found.gl_pathv[i], "/proc/");
        AUTO(env) struct env env = {0};
        if (is_broker(pid) && read_environment(&env, pid) &&
            has(&env, "SLURM_JOB_ID", job) &&
            (!node || has(&env, "SLURMD_NODENAME", node)))
            uri = find_brokers_uri(pid, &env);
    }
    globfree(&found);
    if (!uri)
        die("the Slurm job %s runs no Flux instance on its first node", job);
    return uri;
}

/* srun would take those of the job that we are in for its options. */
static void forget_slurm_job(struct env *env)
{
    for (size_t i = env->vars.count; i-- > 0;)
        if (text_after(env->vars.items[i], "SLURM_") &&
            !text_after(env->vars.items[i], "SLURM_CONF"))
            strv_remove(&env->vars, i);
}

char *resolve_slurm(const char *job)
{
    AUTO(free) char *flux = install_path(INSTALL_FLUX);
    AUTO(free) char *target = xasprintf("slurm-here:%s?remote", job);
    AUTO(buffer) struct buffer text = {0};
    AUTO(env) struct env env = {0};
    AUTO(fd) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    char *argv[] = {"srun",         "--jobid", (char *)job, "--overlap",
                    "--relative=0", "-N1",     "-n1",       "--mpi=none",
                    "--chdir=/",    "--quiet", flux,        "uri",
                    target,         NULL};
    struct error err;

    if (text_to_int(job, 1, UINT32_MAX, &(int64_t){0}, &err) < 0)
        die("slurm: %s", err.text);
    env_load(&env);
    forget_slurm_job(&env);
    int status = process_capture((struct spawn){argv, &env, .stdio = {nothing}},
                                 &text, &err);
    check(status, &err);

    /* A site's task prolog may print as well. */
    const char *uri = strstr(buffer_string(&text), "ssh://");
    if (status != 0 || !uri)
        die("cannot find an instance in the Slurm job %s", job);
    return xstrndup(uri, strcspn(uri, "\n"));
}
