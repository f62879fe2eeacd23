#include "common/pmi/line.h"

#include "common/base/text.h"

#define BLANKS " \t"

/* Moves `size` bytes back to `to`, as a string, and returns what follows it.
 * The NUL may land on the separator after them. */
static char *keep(char *to, const char *from, size_t size)
{
    memmove(to, from, size);
    to[size] = '\0';
    return to + size + 1;
}

static bool starts_with_any(const char *text, const char *const prefixes[])
{
    while (*prefixes && !text_after(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static size_t value_size(const char *word, const char *value)
{
    static const char *const last[] = {"value=", "message=", NULL};
    static const char *const phrases[] = {"service=", "port=", "msg=", NULL};
    static const char *const stops[] = {
        "cmd=", "service=", "port=", "rc=", "msg=", "info=", "value=", NULL};
    const char *end = value + strcspn(value, BLANKS);

    if (starts_with_any(word, last))
        return strlen(value);
    while (starts_with_any(word, phrases)) {
        const char *next = end + strspn(end, BLANKS);
        if (!*next || starts_with_any(next, stops))
            break;
        end = next + strcspn(next, BLANKS);
    }
    return end - value;
}

bool pmi_line_parse(struct pmi_line *line, char *text)
{
    char *to = text;

    *line = (struct pmi_line){to, to};
    while (*(text += strspn(text, BLANKS))) {
        char *key = text, *equals = key + strcspn(key, "=" BLANKS);
        if (*equals != '=')
            return false;
        char *value = equals + 1;
        size_t size = value_size(key, value);

        text = value + size + (value[size] != '\0');
        line->end = to = keep(keep(to, key, equals - key), value, size);
    }
    return true;
}

bool pmi_line_parse_spawn(struct pmi_line *line, char *text)
{
    char *to = text;

    *line = (struct pmi_line){to, to};
    for (char *key; (key = strsep(&text, "\n"));) {
        char *equals = strchr(key, '=');
        if (equals)
            line->end = to = keep(keep(to, key, equals - key), equals + 1,
                                  strlen(equals + 1));
        else if (*key && !streq(key, "endcmd"))
            return false;
    }
    return true;
}

bool pmi_line_parse_pmi2(struct pmi_line *line, char *body)
{
    char *to = body;

    *line = (struct pmi_line){to, to};
    while (*body) {
        size_t key_size = strcspn(body, "=;");
        if (body[key_size] != '=')
            return false;
        to = keep(to, body, key_size);
        for (body += key_size + 1; *body != ';' || *++body == ';'; body++) {
            if (!*body)
                return false;
            *to++ = *body;
        }
        *to++ = '\0';
        line->end = to;
    }
    return true;
}

ssize_t pmi_line_pmi2_size(const char header[PMI2_HEADER_SIZE])
{
    char text[PMI2_HEADER_SIZE + 1], *end;

    keep(text, header, PMI2_HEADER_SIZE);
    long size = strtol(text, &end, 10);
    end += strspn(end, " "); /* clients pad on either side */
    return size > 0 && end == text + PMI2_HEADER_SIZE ? size : -1;
}

bool pmi_line_shift(struct pmi_line *line, struct pmi_word *word)
{
    if (line->start == line->end)
        return false;
    word->key = line->start;
    word->value = word->key + strlen(word->key) + 1;
    line->start = word->value + strlen(word->value) + 1;
    return true;
}

const char *pmi_line_get(const struct pmi_line *line, const char *key)
{
    struct pmi_line rest = *line;

    for (struct pmi_word word; pmi_line_shift(&rest, &word);)
        if (streq(word.key, key))
            return word.value;
    return NULL;
}

int pmi_line_require(const struct pmi_line *line, const char *const keys[],
                     struct error *err)
{
    for (; *keys; keys++)
        if (!pmi_line_get(line, *keys))
            return fail(err, "it lacks '%s'", *keys);
    return 0;
}
