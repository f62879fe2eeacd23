#include "common/base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/env.h"
#include "common/base/text.h"

/* By descriptors, since the tree may be deeper than any path can be long. */
static void remove_below(int parent, const char *name, dev_t device)
{
    struct stat status;

    if (unlinkat(parent, name, 0) == 0 ||
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISDIR(status.st_mode) || status.st_dev != device)
        return;
    /* A job may leave it read-only. */
    (void)!fchmodat(parent, name, S_IRWXU, 0);
    DIR *dir =
        fdopendir(openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!dir)
        return;
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
            remove_below(dirfd(dir), entry->d_name, device);
    closedir(dir);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void files_remove_tree(const char *path)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        remove_below(AT_FDCWD, path, status.st_dev);
}

static char *absolute(const char *path, struct error *err)
{
    AUTO(free) char *inside = xasprintf("%s/", path);
    char *result = realpath(inside, NULL);

    return result ? result : fail_null(err, "cannot use %s: %m", path);
}

void files_remove_matches(const char *pattern)
{
    glob_t found = {0};

    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        /* "DIR/.*" matches DIR itself, and its parent. */
        AUTO(free) char *path = xasprintf("%s/", found.gl_pathv[i]);
        if (!strstr(path, "/./") && !strstr(path, "/../"))
            files_remove_tree(found.gl_pathv[i]);
    }
    globfree(&found);
}

char *files_make_temp_dir(struct error *err)
{
    const char *parent = getenv_or("TMPDIR", "/tmp");

    AUTO(free) char *path = xasprintf("%s/flux-XXXXXX", parent);
    if (!mkdtemp(path))
        return fail_null(err, "cannot make a folder in %s: %m (check TMPDIR)",
                         parent);
    return absolute(path, err);
}

char *files_ensure_dir(const char *path, struct error *err)
{
    if (mkdir(path, S_IRWXU) < 0 && errno != EEXIST)
        return fail_null(err, "cannot make the folder %s: %m", path);
    return absolute(path, err);
}

char *files_ensure_lasting_dir(const char *path, struct error *err)
{
    if (!*path || access(path, F_OK) == 0 || errno != ENOENT)
        return files_ensure_dir(path, err);
    AUTO(free) char *copy = xstrdup(path);
    AUTO(free) char *parent = files_ensure_lasting_dir(dirname(copy), err);
    char *dir = parent ? files_ensure_dir(path, err) : NULL;

    if (dir)
        files_sync(parent, NULL); /* it need not be readable */
    return dir;
}

int files_open_private(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

int files_sync(const char *path, struct error *err)
{
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

    /* EINVAL is from a file system that has no way to. */
    if (fd < 0 || (fdatasync(fd) < 0 && errno != EINVAL))
        return fail_code(err, errno, "cannot sync %s: %m", path);
    return 0;
}

bool files_time_is_settled(struct timespec changed)
{
    double age = clock_wall() - timespec_seconds(changed);

    return age > (changed.tv_nsec ? 0.05 : 2);
}
