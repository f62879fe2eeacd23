#include "broker/rundir.h"

#include <fcntl.h>
#include <sys/un.h>

#include "broker/attrs.h"
#include "common/base/alloc.h"
#include "common/base/files.h"
#include "common/base/text.h"

struct rundir {
    char *path;
    int fd;         /* -1 unless sockets are reached through it */
    bool temporary; /* we chose it, so no other broker has it */
    struct broker *broker;
};

/* Whether sockets can go by this path: it leaves room for their names in an
 * address, and needs no quoting in a URI. */
static bool suits_sockets(const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyz"
                                "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";
    size_t size = strlen(path);

    return strspn(path, plain) == size &&
           size + sizeof("/local-4294967295") <=
               sizeof((struct sockaddr_un){0}.sun_path);
}

/* Inside a job it goes in the job's folder, which is removed even if we are
 * killed; unless TMPDIR says that the user wants another place. */
static char *make_temporary(struct error *err)
{
    const char *job = getenv("FLUX_JOB_TMPDIR"), *wanted = getenv("TMPDIR");

    if (job && *job == '/' && text_after(job, wanted ? wanted : "")) {
        AUTO(free) char *path = xasprintf("%s/XXXXXX", job);
        if (mkdtemp(path))
            return STEAL(path);
    }
    return files_make_temp_dir(err);
}

struct rundir *rundir_create(struct broker *broker, struct error *err)
{
    const char *given = env_get(&broker->attrs, "rundir");
    bool ours = !given || access(given, F_OK) < 0;
    char *path = given ? files_ensure_dir(given, err) : make_temporary(err);
    if (!path)
        return NULL;

    env_set(&broker->attrs, "rundir", path);
    if (!env_get(&broker->attrs, "rundir-cleanup"))
        env_set_number(&broker->attrs, "rundir-cleanup", ours);

    struct rundir *rundir = xmalloc(sizeof(*rundir));
    *rundir = (struct rundir){
        .path = path,
        .fd = suits_sockets(path) ? -1 : open(path, O_PATH | O_CLOEXEC),
        .temporary = !given,
        .broker = broker,
    };
    return rundir;
}

void rundir_leave_to_others(struct rundir *rundir)
{
    if (rundir && !rundir->temporary && rundir->broker->size > 1)
        env_set(&rundir->broker->attrs, "rundir-cleanup", "0");
}

void rundir_destroy(struct rundir *rundir)
{
    if (!rundir)
        return;
    /* Of the brokers that may share it, rank 0 is the last to go. */
    bool last = rundir->temporary || rundir->broker->rank == 0;
    if (attrs_number(rundir->broker, "rundir-cleanup")) {
        if (last)
            files_remove_tree(rundir->path);
        else
            rmdir(rundir->path);
    }
    auto_fd(&rundir->fd);
    free(rundir->path);
    free(rundir);
}

char *rundir_uri(const struct rundir *rundir, const char *scheme,
                 const char *name, uint32_t rank)
{
    if (rundir->fd < 0)
        return xasprintf("%s://%s/%s-%u", scheme, rundir->path, name, rank);
    /* Any of the owner's processes can follow this, however long the real
     * path is, so clients need to know nothing about it. */
    return xasprintf("%s:///proc/%d/fd/%d/%s-%u", scheme, getpid(), rundir->fd,
                     name, rank);
}
