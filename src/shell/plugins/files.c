/* files.c - writes the files that a jobspec carries (RFC 37) into
 * FLUX_JOB_TMPDIR, before anything else of the job runs. */
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "shell/plugin.h"

/* One file system object.  The fields are borrowed. */
struct file {
    int mode;
    json_int_t size, mtime; /* -1 if not given */
    const char *encoding;
    json_t *data;
};

static int split_path(const char *path, struct strv *parts, struct error *err)
{
    strv_split(parts, path, "/");
    bool leaves = *path == '/';
    for (size_t i = 0; i < parts->count; i++)
        leaves |= streq(parts->items[i], "..");
    if (leaves)
        return fail(err, "its path must stay inside the job's folder");
    return parts->count > 0 ? 0 : fail(err, "its path is empty");
}

/* Opens the folder that holds the last part, and makes any that are missing.
 * It follows no link, since an earlier file may be one that leads outside. */
static int open_parent(int top, const struct strv *parts, struct error *err)
{
    int dir = fcntl(top, F_DUPFD_CLOEXEC, 0);

    for (size_t i = 0; dir >= 0 && i + 1 < parts->count; i++) {
        AUTO(fd) int above = dir;
        const char *name = parts->items[i];

        if (mkdirat(above, name, 0755) < 0 && errno != EEXIST)
            return fail(err, "%m");
        dir = openat(above, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (dir < 0 && errno == ENOTDIR)
            return fail(err, "%s is a link or a file, not a folder", name);
    }
    return dir < 0 ? fail(err, "%m") : dir;
}

static struct blob *decode(const struct file *file, struct error *err)
{
    const char *text = json_string_value(file->data);
    size_t size = json_string_length(file->data);

    if (!file->encoding)
        return file->data ? json_print_blob(file->data) : blob_create("", 0);
    if (!streq(file->encoding, "utf-8") && !streq(file->encoding, "base64"))
        return fail_null(err, "its encoding must be utf-8 or base64, not '%s'",
                         file->encoding);
    if (!text)
        return fail_null(err, "its data must be a string");
    struct blob *bytes = streq(file->encoding, "utf-8")
                             ? blob_create(text, size)
                             : text_from_base64(text, size);
    return bytes ? bytes : fail_null(err, "its data is not base64");
}

static int write_regular(int dir, const char *name, const struct file *file,
                         struct error *err)
{
    AUTO(blob) struct blob *bytes = decode(file, err);
    if (!bytes)
        return -1;
    AUTO(fd) int fd =
        openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail(err, "%m");

    for (size_t done = 0; done < bytes->size;) {
        ssize_t count = write(fd, bytes->data + done, bytes->size - done);
        if (count < 0)
            return fail(err, "%m");
        done += count;
    }
    /* With a size and no data, it is one hole. */
    if ((!file->data && file->size > 0 && ftruncate(fd, file->size) < 0) ||
        fchmod(fd, file->mode & ACCESSPERMS) < 0)
        return fail(err, "%m");
    return 0;
}

/* It stays open to its owner, for the files that follow. */
static int write_folder(int dir, const char *name, const struct file *file,
                        struct error *err)
{
    if (mkdirat(dir, name, S_IRWXU) < 0 && errno != EEXIST)
        return fail(err, "%m");
    AUTO(fd) int fd = openat(dir, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fchmod(fd, (file->mode & ACCESSPERMS) | S_IRWXU) < 0)
        return fail(err, "%m");
    return 0;
}

static int write_link(int dir, const char *name, const struct file *file,
                      struct error *err)
{
    if (!json_is_string(file->data))
        return fail(err, "a link's data must be its target");
    if (symlinkat(json_string_value(file->data), dir, name) < 0)
        return fail(err, "%m");
    return 0;
}

static int write_by_type(int dir, const char *name, const struct file *file,
                         struct error *err)
{
    switch (file->mode & S_IFMT) {
    case 0:
    case S_IFREG:
        return write_regular(dir, name, file, err);
    case S_IFDIR:
        return write_folder(dir, name, file, err);
    case S_IFLNK:
        return write_link(dir, name, file, err);
    default:
        return fail(err, "its mode is not that of a file, a folder or a link");
    }
}

static int write_object(int top, const char *path, json_t *json,
                        struct error *err)
{
    struct file file = {.size = -1, .mtime = -1};
    AUTO(strv) struct strv parts = {0};

    if (json_take_apart(json, "file", err, "{s:i s?I s?I s?s s?o}", "mode",
                        &file.mode, "size", &file.size, "mtime", &file.mtime,
                        "encoding", &file.encoding, "data", &file.data) < 0 ||
        split_path(path, &parts, err) < 0)
        return -1;
    const char *name = parts.items[parts.count - 1];
    AUTO(fd) int dir = open_parent(top, &parts, err);
    if (dir < 0 || write_by_type(dir, name, &file, err) < 0)
        return -1;

    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = file.mtime}};
    if (file.mtime >= 0 && utimensat(dir, name, times, AT_SYMLINK_NOFOLLOW) < 0)
        return fail(err, "%m");
    return 0;
}

static int add(int top, const char *path, json_t *json, struct error *err)
{
    if (write_object(top, path, json, err) < 0)
        return fail(err, "cannot add the file '%s': %s", path, err->text);
    return 0;
}

static int prepare(const struct hook_call *call, struct error *err)
{
    const struct shell *shell = call->shell;
    json_t *files = json_object_get(shell->program->jobspec.system, "files");
    const char *path;
    json_t *file;
    size_t i;

    if (!files)
        return 0;
    if (!json_is_object(files) && !json_is_array(files))
        return fail(err, "attributes.system.files must be an object or a list");
    AUTO(free) char *folder = node_job_dir(shell->node, shell->key);
    AUTO(fd) int top = open(folder, O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return fail(err, "cannot open %s: %m", folder);

    json_object_foreach (files, path, file)
        if (add(top, path, file, err) < 0)
            return -1;
    json_array_foreach (files, i, file)
        if (json_take_apart(file, "file", err, "{s:s}", "path", &path) < 0 ||
            add(top, path, file, err) < 0)
            return -1;
    return 0;
}

const struct plugin files_plugin = {.hooks = {[STAGE_PREPARE] = prepare}};
