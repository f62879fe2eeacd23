#include "cmd/support/logs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "cmd/complain.h"
#include "common/base/text.h"
#include "common/format/jobspec.h"

void logs_clear(struct logs *logs)
{
    free(STEAL(logs->out));
    free(STEAL(logs->error));
}

struct logs logs_for_cc(const char *out, const char *error, int cc)
{
    return (struct logs){out ? jobspec_expand_cc(out, cc) : NULL,
                         error ? jobspec_expand_cc(error, cc) : NULL};
}

static bool same_path(const char *a, const char *b)
{
    return a && b ? streq(a, b) : a == b;
}

bool logs_equal(const struct logs *a, const struct logs *b)
{
    return same_path(a->out, b->out) && same_path(a->error, b->error);
}

/* Returns -1 if there is no path. */
static int open_log(const char *path, int mode)
{
    int fd = path ? open(path, O_WRONLY | O_CREAT | mode, DEFFILEMODE) : -1;

    if (path && fd < 0)
        die("cannot write to the log %s: %m", path);
    return fd;
}

void logs_create(const struct logs *logs)
{
    AUTO(fd) int out = open_log(logs->out, O_TRUNC);
    AUTO(fd) int error = open_log(logs->error, O_TRUNC);
}

void logs_use(const struct logs *logs)
{
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %m");
    AUTO(fd) int out = open_log(logs->out, O_APPEND);
    AUTO(fd) int error = open_log(logs->error, O_APPEND);

    if (out >= 0)
        dup2(out, STDOUT_FILENO);
    if (out >= 0 || error >= 0)
        dup2(error >= 0 ? error : out, STDERR_FILENO);
}
