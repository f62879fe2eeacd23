#include "archiver/archiver.h"
#include "common/base/strv.h"
#include "common/base/text.h"

enum { BLOCK_SIZE = 256 << 10 };

/* The path without "." and slashes that say nothing, and so never absolute. */
static char *make_name(const char *path, struct error *err)
{
    AUTO(strv) struct strv parts = {0};

    strv_split(&parts, path, "/");
    for (size_t i = parts.count; i-- > 0;) {
        if (streq(parts.items[i], ".."))
            return fail_null(err,
                             "cannot archive %s: a path with '..' could not be "
                             "extracted (use --directory)",
                             path);
        if (streq(parts.items[i], "."))
            strv_remove(&parts, i);
    }
    return strv_join(&parts, "/");
}

/* Holes are read as zeros, and the writer leaves them out again. */
static int copy_data(struct archive *disk, struct archive *out, int64_t size,
                     const char *path, struct error *err)
{
    static char block[BLOCK_SIZE];
    ssize_t count;

    while (size > 0 &&
           (count = archive_read_data(disk, block, sizeof(block)))) {
        if (count < 0)
            return fail_archive(err, "read", path, disk);
        if (archive_write_data(out, block, count) < 0)
            return fail_archive(err, "archive", path, out);
        size -= count;
    }
    return size > 0 ? fail(err, "%s shrank while it was being read", path) : 0;
}

static int add_entry(const struct request *request, struct archive *disk,
                     struct archive_entry *entry, struct archive *out,
                     struct error *err)
{
    mode_t type = archive_entry_filetype(entry);
    AUTO(free) char *name = make_name(archive_entry_pathname(entry), err);

    if (!name)
        return -1;
    if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK)
        return fail(err, "cannot archive %s: it is not a file, folder or link",
                    name);
    if (type == AE_IFDIR)
        archive_read_disk_descend(disk);
    if (!*name)
        return 0;
    archive_entry_copy_pathname(entry, name);
    archive_entry_unset_atime(entry);
    archive_entry_unset_ctime(entry);
    if (archive_write_header(out, entry) != ARCHIVE_OK)
        return fail_archive(err, "archive", name, out);
    if (request->verbose)
        print_path(stderr, name);
    if (type != AE_IFREG)
        return 0;
    return copy_data(disk, out, archive_entry_size(entry), name, err);
}

static int add_tree(const struct request *request, const char *top,
                    struct archive *out, struct error *err)
{
    AUTO(archive) struct archive *disk = archive_read_disk_new();
    AUTO(entry) struct archive_entry *entry = archive_entry_new();

    archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR |
                                             ARCHIVE_READDISK_NO_ACL |
                                             ARCHIVE_READDISK_NO_FFLAGS);
    int result = archive_read_disk_open(disk, top);
    while (result == ARCHIVE_OK &&
           (result = archive_read_next_header2(disk, entry)) == ARCHIVE_OK)
        if (add_entry(request, disk, entry, out, err) < 0)
            return -1;
    if (result == ARCHIVE_EOF)
        return 0;
    const char *path = archive_entry_pathname(entry);
    return fail_archive(err, "read", path ? path : top, disk);
}

int pack(const struct request *request, struct error *err)
{
    AUTO(archive) struct archive *out = archive_write_new();

    archive_write_set_format_pax(out);
    archive_write_set_bytes_per_block(out, BLOCK_SIZE);
    archive_write_set_bytes_in_last_block(out, 1);
    if (archive_write_set_options(out, "hdrcharset=BINARY") != ARCHIVE_OK ||
        archive_write_open_fd(out, STDOUT_FILENO) != ARCHIVE_OK)
        return fail_archive(err, "start", "the archive", out);
    for (char **path = request->operands; *path; path++) {
        if (add_tree(request, *path, out, err) < 0) {
            archive_write_fail(out); /* or it would pad the unfinished file */
            return -1;
        }
    }
    if (archive_write_close(out) != ARCHIVE_OK)
        return fail_archive(err, "finish", "the archive", out);
    return 0;
}
