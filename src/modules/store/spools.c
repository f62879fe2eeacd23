#include "modules/store/spools.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/format/jobid.h"

enum { SHED_STEP_BYTES = 4 << 20, SHED_BYTES = 4 * SHED_STEP_BYTES };

struct spools {
    char *dir;
    json_t *unsynced; /* paths, as its keys; NULL unless they are durable */
    json_int_t open_id;
    int fd;
    double shed_due;
};

struct spools *spools_create(const char *dir, bool durable)
{
    struct spools *spools = xmalloc(sizeof(*spools));

    *spools =
        (struct spools){xstrdup(dir), durable ? json_object() : NULL, .fd = -1};
    return spools;
}

void spools_destroy(struct spools *spools)
{
    spools_rest(spools);
    json_decref(spools->unsynced);
    free(spools->dir);
    free(spools);
}

static char *path_of(const struct spools *spools, const struct work *work)
{
    return xasprintf("%s/output-%s", spools->dir, JOBID(work->spool));
}

void spools_rest(struct spools *spools)
{
    auto_fd(&spools->fd);
}

/* Keeps a flood from filling the memory that jobs could use: one call sends the
 * latest bytes to the disk, and a later one frees their pages.  A slow disk can
 * make the call wait, and then gets fewer, so that it does not slow the job. */
static void shed(struct spools *spools, off_t from, off_t to)
{
    double began = clock_steady();

    if (to < SHED_BYTES || from / SHED_STEP_BYTES == to / SHED_STEP_BYTES ||
        began < spools->shed_due)
        return;
    posix_fadvise(spools->fd, to - SHED_BYTES, SHED_BYTES, POSIX_FADV_DONTNEED);
    spools->shed_due = began + 4 * (clock_steady() - began);
}

/* A batch tends to append to one spool many times, so that stays open. */
int spools_append(struct spools *spools, const struct work *work,
                  struct error *err)
{
    AUTO(free) char *path = path_of(spools, work);
    const struct blob *bulk = work->request->bulk;

    if (spools->open_id != work->spool)
        spools_rest(spools);
    spools->open_id = work->spool;
    if (spools->fd < 0 &&
        (spools->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return fail_code(err, errno, "cannot open %s: %m", path);
    if (lseek(spools->fd, 0, SEEK_END) < work->offset)
        return fail_code(err, ESPIPE, "%s has been cut short", path);
    if (spools->unsynced) {
        json_object_set_new_nocheck(spools->unsynced, path, json_true());
        if (work->offset == 0) /* the file's name is new too */
            json_object_set_new_nocheck(spools->unsynced, spools->dir,
                                        json_true());
    }
    for (size_t done = 0; done < blob_size(bulk);) {
        ssize_t count = pwrite(spools->fd, bulk->data + done, bulk->size - done,
                               work->offset + (off_t)done);
        if (count < 0)
            return fail_code(err, errno, "cannot write %s: %m", path);
        done += count;
    }
    shed(spools, work->offset, work->offset + (off_t)blob_size(bulk));
    return 0;
}

int spools_read(struct spools *spools, struct work *work, struct error *err)
{
    AUTO(free) char *path = path_of(spools, work);
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

    work->bytes = blob_create(NULL, work->size);
    ssize_t count =
        fd < 0 ? -1 : pread(fd, work->bytes->data, work->size, work->offset);
    if (count < 0)
        return fail_code(err, EIO, "cannot read %s: %m", path);
    if (count == 0)
        return fail_code(err, EIO,
                         "the stored output ends early: %s was cut "
                         "short, perhaps by a full disk",
                         path);
    work->bytes->size = count;
    work->bytes->data[count] = '\0';
    return 0;
}

int spools_remove(struct spools *spools, const struct work *work,
                  struct error *err)
{
    AUTO(free) char *path = path_of(spools, work);

    if (unlink(path) < 0 && errno != ENOENT)
        return fail_code(err, errno, "cannot remove %s: %m", path);
    return 0;
}

int spools_sync(struct spools *spools, struct error *err)
{
    const char *path;
    json_t *unused;

    json_object_foreach (spools->unsynced, path, unused)
        if (files_sync(path, err) < 0 && err->code != ENOENT)
            return -1;
    json_object_clear(spools->unsynced);
    return 0;
}
