#include "common/base/files.h"

#include <fts.h>
#include <sys/stat.h>

#include "common/base/alloc.h"

void files_remove_tree(const char *path)
{
    if (rmdir(path) == 0 || errno == ENOENT)
        return;

    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_D) /* a job may leave one read-only */
            chmod(entry->fts_path, S_IRWXU);
        else
            remove(entry->fts_path);
    }
    fts_close(tree);
}

static char *absolute(const char *path, struct error *err)
{
    AUTO(free) char *inside = xasprintf("%s/", path);
    char *result = realpath(inside, NULL);

    return result ? result : fail_null(err, "cannot use %s: %m", path);
}

char *files_make_temp_dir(struct error *err)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";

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
