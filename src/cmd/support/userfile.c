#include "cmd/support/userfile.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/jobspec.h"

enum { CHUNK_BYTES = 64 << 10 };

/* Whatever cannot be read twice, kept for as long as the command runs. */
static struct drained {
    char *path;
    struct blob *bytes;
    struct drained *next;
} * drained;

const char *userfile_name(const char *path)
{
    return streq(path, "-") ? "standard input" : path;
}

static int open_path(const char *path)
{
    const char *home = getenv("HOME");

    if (streq(path, "-"))
        return dup(STDIN_FILENO);
    AUTO(free) char *full = home && text_after(path, "~/")
                                ? xasprintf("%s%s", home, path + 1)
                                : xstrdup(path);
    return open(full, O_RDONLY | O_CLOEXEC);
}

struct blob *userfile_read(const char *path, struct error *err)
{
    AUTO(buffer) struct buffer bytes = {0};
    struct drained *each;
    struct stat status;
    ssize_t count;

    LL_FOREACH (drained, each)
        if (streq(each->path, path))
            return blob_ref(each->bytes);
    AUTO(fd) int fd = open_path(path);
    if (fd < 0)
        return fail_null(err, "cannot open %s: %m", path);
    while ((count = buffer_read(&bytes, fd, CHUNK_BYTES)) > 0)
        if (bytes.size > JOBSPEC_MAX_BYTES)
            return fail_null(err, "%s is too large (the limit is %d bytes)",
                             userfile_name(path), JOBSPEC_MAX_BYTES);
    if (count < 0 || fstat(fd, &status) < 0)
        return fail_null(err, "cannot read %s: %m", userfile_name(path));

    struct blob *blob = blob_create(bytes.data, bytes.size);
    if (!S_ISREG(status.st_mode) || streq(path, "-")) {
        each = xmalloc(sizeof(*each));
        *each = (struct drained){xstrdup(path), blob_ref(blob)};
        LL_PREPEND(drained, each);
    }
    return blob;
}

char *userfile_read_text(const char *path, struct error *err)
{
    AUTO(blob) struct blob *bytes = userfile_read(path, err);

    if (!bytes)
        return NULL;
    if (strlen(bytes->data) != bytes->size)
        return fail_null(err, "%s is not text (save it as UTF-8)",
                         userfile_name(path));
    return xstrdup(text_skip_bom(bytes->data));
}

int userfile_read_lines(const char *path, struct strv *lines, struct error *err)
{
    AUTO(free) char *text = userfile_read_text(path, err);

    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        size_t size = strlen(line);
        strv_take(lines,
                  xstrndup(line, size - (size && line[size - 1] == '\r')));
    }
    return text ? 0 : -1;
}
