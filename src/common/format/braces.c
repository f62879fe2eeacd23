#include "common/format/braces.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

enum { MOST_WIDTH = 999 };

/* Returns the value, or NULL if the name is not known. */
typedef char *lookup_fn(void *arg, const char *name, bool *is_number);

struct layout {
    char fill, align; /* 0 if not given */
    bool zeros;
    long width;
};

static bool read_layout(struct layout *layout, char *text)
{
    if (text[0] && text[1] && strchr("<>^", text[1]))
        layout->fill = *text++;
    if (text[0] && strchr("<>^", text[0]))
        layout->align = *text++;
    layout->zeros = *text == '0';
    if (isdigit((unsigned char)*text))
        layout->width = strtol(text, &text, 10);
    return layout->width <= MOST_WIDTH &&
           (!*text || streq(text, "d") || streq(text, "s"));
}

static void append_padded(struct buffer *result, const char *value,
                          struct layout layout, bool is_number)
{
    long spare = layout.width - (long)strlen(value);
    int align = layout.align ? layout.align : is_number ? '>' : '<';
    long before = align == '>' ? spare : align == '^' ? spare / 2 : 0;
    const char *fill = layout.fill ? &layout.fill : layout.zeros ? "0" : " ";

    for (long i = 0; i < before; i++)
        buffer_append(result, fill, 1);
    buffer_add_text(result, value);
    for (long i = before; i < spare; i++)
        buffer_append(result, fill, 1);
}

/* text starts with a brace.  Returns how much of it has been dealt with. */
static size_t append_field(struct buffer *result, const char *text,
                           lookup_fn *lookup, void *arg)
{
    size_t size = strcspn(text + 1, "{}");

    if (text[1] == '{') {
        size = strcspn(text + 2, "{}");
        size = text_after(text + 2 + size, "}}") ? size + strlen("{{}}") : 1;
        buffer_append(result, text, size);
        return size;
    }
    AUTO(free) char *name = xstrndup(text + 1, size);
    char *colon = strchr(name, ':');
    struct layout layout = {0};
    bool is_number = false;

    if (colon)
        *colon = '\0';
    bool whole =
        text[1 + size] == '}' && (!colon || read_layout(&layout, colon + 1));
    AUTO(free) char *value = whole ? lookup(arg, name, &is_number) : NULL;
    if (!value) {
        buffer_append(result, text, 1);
        return 1;
    }
    append_padded(result, value, layout, is_number);
    return size + strlen("{}");
}

static char *expand(const char *text, lookup_fn *lookup, void *arg)
{
    struct buffer result = {0};

    for (const char *brace; (brace = strchr(text, '{'));) {
        buffer_append(&result, text, brace - text);
        text = brace + append_field(&result, brace, lookup, arg);
    }
    buffer_add_text(&result, text);
    return buffer_finish(&result);
}

static char *look_up_cc(void *arg, const char *name, bool *is_number)
{
    *is_number = true;
    return streq(name, "cc") ? xasprintf("%d", *(int *)arg) : NULL;
}

char *braces_expand_cc(const char *text, int cc)
{
    return expand(text, look_up_cc, &cc);
}

/* NULL if there is no such part. */
static char *path_part(const char *path, const char *part)
{
    const char *base = basename(path), *end = strchr(base, '\0');
    const char *dot = strrchr(base + strspn(base, "."), '.');
    const char *stem_end = dot ? dot : end, *folder_end = base;

    while (folder_end > path + 1 && folder_end[-1] == '/')
        folder_end--;
    return !*part               ? xstrdup(path)
           : streq(part, ".%")  ? xstrndup(path, stem_end - path)
           : streq(part, "./")  ? xstrdup(base)
           : streq(part, "./%") ? xstrndup(base, stem_end - base)
           : streq(part, ".//") ? xstrndup(path, folder_end - path)
                                : NULL;
}

struct cursor {
    const struct braces_inputs *inputs;
    size_t unnumbered; /* fields so far */
};

static char *look_up_input(void *arg, const char *name, bool *is_number)
{
    struct cursor *cursor = arg;
    const struct braces_inputs *inputs = cursor->inputs;
    size_t digits = strspn(name, "0123456789");
    size_t index =
        digits ? strtoul(name, NULL, 10) : cursor->unnumbered % inputs->count;

    if ((*is_number = streq(name, "seq") || streq(name, "seq1")))
        return xasprintf("%d", inputs->sequence + streq(name, "seq1"));
    if (index >= inputs->count)
        return NULL;
    char *value = path_part(inputs->items[index], name + digits);
    cursor->unnumbered += value && !digits;
    return value;
}

char *braces_expand_inputs(const char *text, const struct braces_inputs *inputs)
{
    return expand(text, look_up_input, &(struct cursor){inputs});
}
