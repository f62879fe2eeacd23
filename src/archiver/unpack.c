#include <fnmatch.h>
#include <search.h>
#include <sys/stat.h>

#include "archiver/archiver.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { BLOCK_SIZE = 256 << 10 };

struct reader {
    const struct request *request;
    struct archive *in, *disk;
    void *written; /* a search tree of the paths that we have made */
};

typedef int entry_fn(struct reader *reader, struct archive_entry *entry,
                     const char *path, struct error *err);

/* A folder's name is stored with a slash at its end. */
static char *name_of(struct archive_entry *entry)
{
    const char *path = archive_entry_pathname(entry);
    size_t size = path ? strlen(path) : 0;

    return xstrndup(path ? path : "", size - (size && path[size - 1] == '/'));
}

static int for_each_match(struct reader *reader, entry_fn *take,
                          struct error *err)
{
    const char *pattern = reader->request->operands[0];
    AUTO(archive) struct archive *in = archive_read_new();
    struct archive_entry *entry;
    bool matched = !pattern;

    if (pattern && text_after(pattern, "./"))
        pattern += strlen("./");
    reader->in = in;
    archive_read_support_format_tar(in);
    archive_read_set_options(in, "read_concatenated_archives");
    int result = archive_read_open_fd(in, STDIN_FILENO, BLOCK_SIZE);
    while (result == ARCHIVE_OK &&
           (result = archive_read_next_header(in, &entry)) == ARCHIVE_OK) {
        AUTO(free) char *path = name_of(entry);
        if (pattern && fnmatch(pattern, path, 0) != 0)
            continue;
        matched = true;
        if (take(reader, entry, path, err) < 0)
            return -1;
    }
    if (result != ARCHIVE_EOF)
        return fail_archive(err, "read", "the archive", in);
    if (!matched) {
        fputs("flux-archive: no file matches ", stderr);
        print_path(stderr, pattern);
    }
    return 0;
}

static int print_entry(struct reader *reader, struct archive_entry *entry,
                       const char *path, struct error *err)
{
    mode_t mode = archive_entry_mode(entry);

    if (reader->request->long_form)
        printf("%c %04o %8lld ",
               S_ISDIR(mode)   ? 'd'
               : S_ISLNK(mode) ? 'l'
                               : 'f',
               mode & ALLPERMS, (long long)archive_entry_size(entry));
    print_path(stdout, path);
    return 0;
}

int list(const struct request *request, struct error *err)
{
    return for_each_match(&(struct reader){request}, print_entry, err);
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* A file that was appended twice replaces itself, and folders merge. */
static int claim(struct reader *reader, struct archive_entry *entry,
                 const char *path, struct error *err)
{
    struct stat status;

    if (reader->request->overwrite || tfind(path, &reader->written, compare))
        return 0;
    if (lstat(path, &status) == 0 &&
        !(S_ISDIR(status.st_mode) && S_ISDIR(archive_entry_mode(entry))))
        return fail(err, "%s exists (--overwrite replaces it)", path);
    tsearch(xstrdup(path), &reader->written, compare);
    return 0;
}

static int write_entry(struct reader *reader, struct archive_entry *entry,
                       const char *path, struct error *err)
{
    const void *block;
    int64_t offset;
    size_t size;
    int result;

    if (claim(reader, entry, path, err) < 0)
        return -1;
    if (archive_write_header(reader->disk, entry) != ARCHIVE_OK)
        return fail_archive(err, "extract", path, reader->disk);
    while ((result = archive_read_data_block(reader->in, &block, &size,
                                             &offset)) == ARCHIVE_OK)
        if (size > 0 &&
            archive_write_data_block(reader->disk, block, size, offset) < 0)
            return fail_archive(err, "write", path, reader->disk);
    if (result != ARCHIVE_EOF)
        return fail_archive(err, "extract", path, reader->in);
    if (archive_write_finish_entry(reader->disk) != ARCHIVE_OK)
        return fail_archive(err, "write", path, reader->disk);
    if (reader->request->verbose)
        print_path(stderr, path);
    return 0;
}

int unpack(const struct request *request, struct error *err)
{
    AUTO(archive) struct archive *disk = archive_write_disk_new();
    struct reader reader = {request, .disk = disk};

    archive_write_disk_set_options(disk,
                                   ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_TIME |
                                       ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                       ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                       ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS);
    int result = for_each_match(&reader, write_entry, err);
    tdestroy(reader.written, free);
    if (result == 0 && archive_write_close(disk) != ARCHIVE_OK)
        return fail_archive(err, "finish", "the folders", disk);
    return result;
}
