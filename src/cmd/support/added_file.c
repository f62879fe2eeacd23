#include "cmd/support/added_file.h"

#include <sys/stat.h>

#include "cmd/support/userfile.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

json_t *added_file_encode(const struct blob *bytes, int permissions)
{
    bool is_text = text_is_utf8(bytes->data, bytes->size);
    AUTO(free) char *encoded =
        is_text ? NULL : text_to_base64(bytes->data, bytes->size);

    return xpack("{s:i s:I s:s s:s}", "mode", S_IFREG | permissions, "size",
                 (json_int_t)bytes->size, "data",
                 is_text ? bytes->data : encoded, "encoding",
                 is_text ? "utf-8" : "base64");
}

/* Cuts ":PERMS" from name, if it has that. */
static void take_permissions(char *name, int *permissions)
{
    char *colon = strrchr(name, ':');
    size_t digits = colon ? strspn(colon + 1, "01234567") : 0;

    if (digits == 0 || digits > 4 || colon[1 + digits])
        return;
    *permissions = (int)strtol(colon + 1, NULL, 8);
    *colon = '\0';
}

static int check_name(const char *name, struct error *err)
{
    if (streq(name, "script") || streq(name, "conf.json"))
        return fail(err, "the name '%s' is reserved (write NAME=PATH)", name);
    if (!*name || streq(name, ".") || streq(name, "..") || strchr(name, '/') ||
        !text_is_utf8(name, strlen(name)))
        return fail(err, "'%s' is not a plain file name (write NAME=PATH)",
                    name);
    return 0;
}

int added_file_put(json_t *files, const char *text, struct error *err)
{
    const char *equals = strchr(text, '='),
               *source = equals ? equals + 1 : text;
    AUTO(free) char *name =
        equals ? xstrndup(text, equals - text) : xstrdup(basename(text));
    bool is_content = equals && strchr(source, '\n');
    AUTO(blob) struct blob *bytes = is_content
                                        ? blob_create(source, strlen(source))
                                        : userfile_read(source, err);
    int permissions = S_IRUSR | S_IWUSR;
    struct stat status;

    if (!bytes)
        return -1;
    if (!is_content && stat(source, &status) == 0 && S_ISREG(status.st_mode))
        permissions = (int)(status.st_mode & ACCESSPERMS);
    if (equals)
        take_permissions(name, &permissions);
    if (check_name(name, err) < 0)
        return -1;
    return json_object_set_new(files, name,
                               added_file_encode(bytes, permissions));
}
