#include "modules/store/slate.h"

#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "modules/store/schema.h"

struct slate {
    int fd;
    char *heading;
    size_t end; /* of the last line; 0 while writes are to fail */
};

struct slate *slate_open(const char *store_path)
{
    AUTO(free) char *path = xasprintf("%s" SLATE_SUFFIX, store_path);
    struct slate *slate = xmalloc(sizeof(*slate));

    *slate = (struct slate){files_open_private(path),
                            xasprintf("%zu\n", schema_format)};
    return slate;
}

void slate_close(struct slate *slate)
{
    if (!slate)
        return;
    auto_fd(&slate->fd);
    free(slate->heading);
    free(slate);
}

/* Reading */

static bool is_write(json_t *entry)
{
    const char *statement;
    json_t *args, *bulk;

    return json_unpack(entry, "[s o o !]", &statement, &args, &bulk) == 0;
}

static struct work *decode_write(json_t *entry)
{
    json_t *bulk = json_array_get(entry, 2);

    return work_create_write(json_string_value(json_array_get(entry, 0)),
                             json_incref(json_array_get(entry, 1)),
                             json_is_string(bulk)
                                 ? text_from_base64(json_string_value(bulk),
                                                    json_string_length(bulk))
                                 : NULL);
}

static bool take_line(const char *text, size_t size, int64_t progress,
                      struct work **list)
{
    AUTO(json) json_t *line = json_loadb(text, size, JSON_ALLOW_NUL, NULL);
    json_t *entries, *entry;
    json_int_t written_at;
    size_t index;

    if (json_unpack(line, "[I o !]", &written_at, &entries) < 0 ||
        written_at > progress)
        return false;
    if (written_at < progress)
        return true;
    json_array_foreach (entries, index, entry)
        if (!is_write(entry))
            return false;
    json_array_foreach (entries, index, entry) {
        struct work *work = decode_write(entry);
        DL_APPEND(*list, work);
    }
    return true;
}

bool slate_recover(struct slate *slate, int64_t progress, struct work **list)
{
    AUTO(buffer) struct buffer text = {0};

    if (buffer_read_all(&text, slate->fd) < 0 ||
        !text_after(buffer_string(&text), slate->heading))
        return false;
    buffer_consume(&text, strlen(slate->heading));
    /* A last line without its end was being written, so none relied on it. */
    for (const char *end; (end = memchr(text.data, '\n', text.size));) {
        if (!take_line(text.data, end - text.data, progress, list))
            return false;
        buffer_consume(&text, end + 1 - text.data);
    }
    return true;
}

/* Writing */

static bool put(struct slate *slate, const char *text, size_t offset)
{
    size_t size = strlen(text);
    bool whole = pwrite(slate->fd, text, size, (off_t)offset) == (ssize_t)size;

    slate->end = whole ? offset + size : 0;
    return whole;
}

static json_t *encode_write(const struct work *work)
{
    const struct blob *bulk = work->request->bulk;
    AUTO(free) char *text =
        bulk ? text_to_base64(bulk->data, bulk->size) : NULL;

    return xpack("[s O? s?]", work->statement, work->args, text);
}

int slate_write(struct slate *slate, int64_t progress, const struct work *batch)
{
    AUTO(json) json_t *entries = json_array();

    if (slate->end == 0)
        return -1;
    for (const struct work *work = batch; work; work = work->next)
        if (work->kind == WORK_QUERY)
            json_array_append_new(entries, encode_write(work));
    AUTO(free) char *writes = json_print(entries);
    AUTO(free) char *line =
        xasprintf("[%lld,%s]\n", (long long)progress, writes);
    return put(slate, line, slate->end) ? 0 : -1;
}

void slate_suspend(struct slate *slate)
{
    slate->end = 0;
}

void slate_wipe(struct slate *slate)
{
    size_t size = strlen(slate->heading);

    if (slate->end == size ||
        (slate->end == 0 && !put(slate, slate->heading, 0)))
        return;
    slate->end = ftruncate(slate->fd, (off_t)size) == 0 ? size : 0;
}
