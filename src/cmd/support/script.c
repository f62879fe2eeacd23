#include "cmd/support/script.h"

#include "cmd/complain.h"
#include "cmd/support/userfile.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

static struct blob *without_returns(const char *text, size_t size)
{
    AUTO(buffer) struct buffer result = {0};
    const char *end = text + size;

    for (const char *cr; (cr = memmem(text, end - text, "\r\n", 2));
         text = cr + 1)
        buffer_append(&result, text, cr - text);
    buffer_append(&result, text, end - text);
    return blob_create(result.data, result.size);
}

static int line_at(const char *text, const char *place)
{
    int line = 1;

    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

struct blob *script_read(const char *path)
{
    const char *name = userfile_name(path);
    struct error err;
    AUTO(blob) struct blob *bytes = userfile_read(path, &err);

    if (!bytes)
        die("%s", err.text);
    const char *text = text_skip_bom(bytes->data);
    size_t size = bytes->size - (text - bytes->data);
    const char *first_end = text + strcspn(text, "\r\n");

    if (text_after(text, "\xff\xfe") || text_after(text, "\xfe\xff"))
        die("%s has the byte order mark of UTF-16 (save it as UTF-8)", name);
    if (text_after(first_end, "\r\n"))
        return without_returns(text, size);
    if (*first_end == '\r' && text_after(text, "#!"))
        die("%s ends its lines with a carriage return alone (save it with LF)",
            name);
    /* These may be meant, in a here-document or an appended archive. */
    const char *stray = strlen(text) == size ? strstr(text, "\r\n") : NULL;
    if (stray)
        complain("%s:%d: this line ends in CRLF but the first does not, so "
                 "its carriage return is kept",
                 name, line_at(text, stray));
    return blob_create(text, size);
}

void script_check(const struct blob *script, const char *path)
{
    if (script->size == 0)
        die("%s is empty", userfile_name(path));
    if (!text_after(script->data, "#!"))
        die("%s does not start with '#!' (make its first line #!/bin/sh, or "
            "use --wrap)",
            userfile_name(path));
}

struct blob *script_wrap(const struct blob *commands)
{
    AUTO(buffer) struct buffer script = {0};

    buffer_printf(&script, "#!/bin/sh\n");
    buffer_append(&script, commands->data, commands->size);
    return blob_create(script.data, script.size);
}
