#include "shell/plugins/cgroup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define MOUNT "/sys/fs/cgroup"
#define LEAF "/flux"

enum { MOVES_MAX = 10 }; /* processes may be forking while they are moved */

struct cgroup {
    char *path, *leaf;
    bool entered;
};

static int put(const char *dir, const char *name, const char *text,
               struct error *err)
{
    AUTO(free) char *path = xasprintf("%s/%s", dir, name);
    AUTO(fd) int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return fail_code(err, errno, "cannot write '%s' to %s: %m", text, path);
    return 0;
}

static FILE *open_file(const char *dir, const char *name)
{
    AUTO(free) char *path = xasprintf("%s/%s", dir, name);
    return fopen(path, "re");
}

/* What follows the prefix, on the first line that has it; or NULL. */
static char *get(const char *dir, const char *name, const char *prefix)
{
    AUTO(file) FILE *file = open_file(dir, name);
    AUTO(free) char *line = NULL;
    size_t size = 0;

    while (file && getline(&line, &size, file) >= 0) {
        const char *rest = text_after(line, prefix);
        if (rest)
            return xstrndup(rest, strcspn(rest, "\n"));
    }
    return NULL;
}

static bool is_delegated(const char *dir)
{
    char mark = 0;

    if (getxattr(dir, "user.delegate", &mark, 1) < 0)
        getxattr(dir, "trusted.delegate", &mark, 1);
    return mark == '1';
}

static bool lives_in(const char *process, const char *home)
{
    AUTO(free) char *own = get(process, "cgroup", "0::");
    AUTO(free) char *path = xasprintf(MOUNT "%s", own ? own : "?");
    const char *rest = text_after(path, home);

    return rest && (!*rest || streq(rest, LEAF));
}

/* Whether the first of our ancestors in it is one of our programs.  If not, it
 * was delegated to something else, such as a container or a CI runner. */
static bool is_ours(const char *home)
{
    AUTO(free) char *process = xstrdup("/proc/self");

    for (;;) {
        AUTO(free) char *pid = get(process, "status", "PPid:\t");
        AUTO(free) char *parent = xasprintf("/proc/%s", pid ? pid : "0");
        if (!lives_in(parent, home))
            break;
        free(process);
        process = STEAL(parent);
    }
    AUTO(free) char *rest = get(process, "comm", "flux");
    return rest && (!*rest || streq(rest, "-broker") || streq(rest, "-shell"));
}

/* The delegated cgroup that this process is in, or in the leaf of. */
static char *find_home(struct error *err)
{
    AUTO(free) char *own = get("/proc/self", "cgroup", "0::");

    if (!own)
        return fail_null(err, "this system has no cgroup v2");
    AUTO(free) char *home = xasprintf(MOUNT "%s", own);
    char *last = strrchr(home, '/');
    if (streq(last, LEAF) && !is_delegated(home))
        *last = '\0';
    if (!is_delegated(home) || !is_ours(home))
        return fail_null(err, "the cgroup %s is not delegated to the instance",
                         own);
    AUTO(free) char *controllers = get(home, "cgroup.controllers", "");
    if (!controllers || !strstr(controllers, "memory"))
        return fail_null(err, "the cgroup %s has no memory controller", own);
    return STEAL(home);
}

static void move_all(const char *from, const char *to)
{
    AUTO(file) FILE *file = open_file(from, "cgroup.procs");
    char pid[32];

    while (file && fgets(pid, sizeof(pid), file))
        put(to, "cgroup.procs", pid, NULL); /* it may have ended */
}

/* The shells of several jobs may be doing this at once. */
static int prepare(const char *home, const char *leaf, struct error *err)
{
    if (mkdir(leaf, 0755) < 0 && errno != EEXIST)
        return fail(err, "cannot make %s: %m", leaf);
    for (int moves = 0; put(home, "cgroup.subtree_control", "+memory", err) < 0;
         moves++) {
        if (err->code != EBUSY || moves == MOVES_MAX)
            return -1;
        move_all(home, leaf);
    }
    return 0;
}

struct cgroup *cgroup_create(const char *name, struct error *err)
{
    AUTO(free) char *home = find_home(err);

    if (!home)
        return NULL;
    AUTO(free) char *leaf = xasprintf("%s" LEAF, home);
    AUTO(free) char *path = xasprintf("%s/%s", home, name);
    if (prepare(home, leaf, err) < 0)
        return NULL;
    if (mkdir(path, 0755) < 0)
        return fail_null(err, "cannot make %s: %m", path);
    struct cgroup *cgroup = xmalloc(sizeof(*cgroup));
    *cgroup = (struct cgroup){STEAL(path), STEAL(leaf)};
    return cgroup;
}

void cgroup_destroy(struct cgroup *cgroup)
{
    if (!cgroup)
        return;
    if (cgroup->entered)
        put(cgroup->leaf, "cgroup.procs", "0", NULL);
    rmdir(cgroup->path);
    free(cgroup->path);
    free(cgroup->leaf);
    free(cgroup);
}

const char *cgroup_path(const struct cgroup *cgroup)
{
    return cgroup->path;
}

int cgroup_enter(struct cgroup *cgroup, struct error *err)
{
    cgroup->entered = put(cgroup->path, "cgroup.procs", "0", err) == 0;
    return cgroup->entered ? 0 : -1;
}

int cgroup_seal(struct cgroup *cgroup, int64_t bytes, struct error *err)
{
    AUTO(free) char *limit = xasprintf("%lld", (long long)bytes);

    if (put(cgroup->leaf, "cgroup.procs", "0", err) < 0 ||
        put(cgroup->path, "memory.oom.group", "1", err) < 0)
        return -1;
    cgroup->entered = false;
    put(cgroup->path, "memory.swap.max", "0", NULL); /* there may be no swap */
    return put(cgroup->path, "memory.max", limit, err);
}

static bool has_had(const struct cgroup *cgroup, const char *event)
{
    AUTO(free) char *count = get(cgroup->path, "memory.events", event);
    return count && !streq(count, "0");
}

/* The first is of this limit, and the second of any, such as the node's. */
bool cgroup_ran_out(const struct cgroup *cgroup)
{
    return has_had(cgroup, "oom ") && has_had(cgroup, "oom_kill ");
}
