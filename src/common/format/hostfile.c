#include "common/format/hostfile.h"

#include "common/base/text.h"
#include "common/format/hostlist.h"

int hostfile_load(struct strv *hosts, const char *path, struct error *err)
{
    AUTO(file) FILE *file = fopen(path, "re");
    if (!file)
        return fail(err, "cannot open %s: %m", path);

    AUTO(free) char *line = NULL;
    size_t room = 0;
    ssize_t size;
    for (int n = 1; (size = getline(&line, &room, file)) >= 0; n++) {
        if (!text_is_utf8(line, size))
            return fail(err, "%s:%d: this is not text (save it as UTF-8)", path,
                        n);
        line[strcspn(line, "#")] = '\0';
        const char *after_mark = text_after(line, "\xef\xbb\xbf");
        AUTO(strv) struct strv words = {0};
        strv_split(&words, after_mark ? after_mark : line, " \t\r\n");
        for (size_t i = 0; i < words.count; i++)
            if (hostlist_decode(hosts, words.items[i], err) < 0)
                return fail(err, "%s:%d: %s", path, n, err->text);
    }
    if (ferror(file))
        return fail(err, "cannot read %s: %m", path);
    return hosts->count ? 0 : fail(err, "%s names no host", path);
}
