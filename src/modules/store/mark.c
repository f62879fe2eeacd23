#include "modules/store/mark.h"

#include <fcntl.h>
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/files.h"

enum { DIGITS = 19 };

int64_t mark_read(const char *store_path)
{
    AUTO(free) char *path = xasprintf("%s" MARK_SUFFIX, store_path);
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[DIGITS + 1] = "";

    return fd >= 0 && read(fd, text, DIGITS) > 0 ? strtoll(text, NULL, 10) : 0;
}

int mark_open(const char *store_path)
{
    AUTO(free) char *path = xasprintf("%s" MARK_SUFFIX, store_path);
    return files_open_private(path);
}

/* With a fixed width it needs no more room, and a part of it is no larger. */
void mark_write(int fd, int64_t progress)
{
    char text[DIGITS + 3];

    snprintf(text, sizeof(text), "%0*" PRId64 "\n", DIGITS, progress);
    (void)!pwrite(fd, text, DIGITS + 1, 0);
}
