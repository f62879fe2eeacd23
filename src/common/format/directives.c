#include "common/format/directives.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

#define BLANKS " \t"

void directives_clear(struct directives *list)
{
    for (size_t i = 0; i < list->count; i++)
        strv_clear(&list->items[i].words);
    free(list->items);
    *list = (struct directives){0};
}

struct strv *directives_add(struct directives *list, int line)
{
    list->items = xgrow(list->items, list->count, sizeof(*list->items));
    list->items[list->count] = (struct directive){line};
    return &list->items[list->count++].words;
}

char *directive_next_line(const char **text)
{
    const char *line = *text;
    size_t size = strcspn(line, "\n");

    if (!*line)
        return NULL;
    *text += size + (line[size] == '\n');
    return xstrndup(line, size - (size && line[size - 1] == '\r'));
}

/* Words */

static bool is_triple_quote(const char *text)
{
    return text_after(text, "\"\"\"") || text_after(text, "'''");
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, BLANKS)];
}

/* text is at an opening quote.  Returns what follows the closing one. */
static const char *take_quoted(struct buffer *word, const char *text,
                               struct error *err)
{
    size_t size = is_triple_quote(text) ? 3 : 1;
    bool has_escapes = size == 1 && *text == '"';

    for (const char *at = text + size; *at; at++) {
        if (strncmp(at, text, size) == 0)
            return at + size;
        at += has_escapes && *at == '\\' && at[1] && strchr("\"\\", at[1]);
        buffer_append(word, at, 1);
    }
    return fail_null(err, "the quote %.*s is not closed", (int)size, text);
}

/* Returns what follows the word, or a triple quote that ends the line and so
 * opens a text of several lines. */
static const char *take_word(struct buffer *word, const char *text,
                             struct error *err)
{
    while (text && !strchr(BLANKS "#", *text)) {
        if (is_triple_quote(text) && is_blank(text + 3))
            break;
        if (*text == '"' || *text == '\'') {
            text = take_quoted(word, text, err);
            continue;
        }
        if (*text == '\\' && !*++text)
            return fail_null(err, "a directive cannot go on after a backslash "
                                  "(give each line its own options)");
        buffer_append(word, text++, 1);
    }
    return text;
}

/* Sets *open to the triple quote that the last word ends at, if it does. */
static int split(struct strv *words, const char *text, const char **open,
                 struct error *err)
{
    *open = NULL;
    while (!*open && !strchr("#", *(text += strspn(text, BLANKS)))) {
        AUTO(buffer) struct buffer word = {0};
        if (!(text = take_word(&word, text, err)))
            return -1;
        strv_take(words, buffer_finish(&word));
        if (is_triple_quote(text))
            *open = *text == '"' ? "\"\"\"" : "'''";
    }
    return 0;
}

int directive_split(struct strv *words, const char *line, struct error *err)
{
    const char *open;

    if (split(words, line, &open, err) < 0)
        return -1;
    return open ? fail(err, "the quote %s is not closed", open) : 0;
}

/* Lines */

struct reader {
    const char *rest;
    int line;
    char *sentinel; /* of the first directive: "# flux:" */
    int ended_at;   /* the first line after it that has another prefix */
};

static void auto_reader(struct reader *reader)
{
    free(reader->sentinel);
}

/* 0 if the line is not a directive. */
static size_t sentinel_size(const char *line)
{
    const char *tag = line;

    while (*tag && isascii(*tag) && !isalnum(*tag) && *tag != '_')
        tag++;
    return text_after(tag, "flux:") || text_after(tag, "FLUX:")
               ? tag - line + strlen("flux:")
               : 0;
}

/* "#" and "#SBATCH" may stand among "# flux:" lines. */
static bool shares_prefix(const char *line, const char *sentinel)
{
    size_t size = strlen(sentinel) - strlen("flux:");

    while (size > 0 && strchr(BLANKS, sentinel[size - 1]))
        size--;
    return strncmp(line, sentinel, size) == 0;
}

/* Adds the lines up to the closing quote to the word, each without the
 * indentation of the line that opened it. */
static int finish_word(struct reader *reader, char **word, const char *quote,
                       size_t indent, struct error *err)
{
    AUTO(buffer) struct buffer whole = {0};

    buffer_printf(&whole, "%s", *word);
    for (int count = 1;; count++) {
        AUTO(free) char *line = directive_next_line(&reader->rest);
        const char *text = line ? text_after(line, reader->sentinel) : NULL;
        if (!text)
            return fail(err,
                        "the quote %s is not closed (start each line with "
                        "'%s', and end the last with the quote)",
                        quote, reader->sentinel);
        text += strspn(text, BLANKS) < indent ? strspn(text, BLANKS) : indent;
        const char *end = strstr(text, quote);
        while (end && !is_blank(end + strlen(quote)))
            end = strstr(end + 1, quote);
        if (end) {
            buffer_append(&whole, text, end - text);
            free(*word);
            *word = buffer_finish(&whole);
            reader->line += count;
            return 0;
        }
        buffer_printf(&whole, "%s\n", text);
    }
}

static int read_directive(struct reader *reader, struct directives *list,
                          const char *text, struct error *err)
{
    const char *start = text + strspn(text, BLANKS), *open;

    if (!*start || *start == '#')
        return 0;
    if (*start != '-')
        return fail(err, "'%s' is not an option, as a directive must be",
                    start);
    struct strv *words = directives_add(list, reader->line);
    if (split(words, start, &open, err) < 0)
        return -1;
    return open ? finish_word(reader, &words->items[words->count - 1], open,
                              start - text, err)
                : 0;
}

static int read_line(struct reader *reader, struct directives *list,
                     const char *line, struct error *err)
{
    size_t size = sentinel_size(line);

    if (size == 0) {
        if (reader->sentinel && !reader->ended_at && !is_blank(line) &&
            !shares_prefix(line, reader->sentinel))
            reader->ended_at = reader->line;
        return 0;
    }
    if (reader->ended_at)
        return fail(err,
                    "the directives ended at line %d (move this one up to "
                    "the others)",
                    reader->ended_at);
    if (!reader->sentinel)
        reader->sentinel = xstrndup(line, size);
    if (!text_after(line, reader->sentinel))
        return fail(err,
                    "'%.*s' differs from the first directive's '%s' (to "
                    "switch one off, write '%s # OPTION')",
                    (int)size, line, reader->sentinel, reader->sentinel);
    return read_directive(reader, list, line + size, err);
}

int directives_decode(struct directives *list, const char *script,
                      struct error *err)
{
    AUTO(reader) struct reader reader = {script};

    while (*reader.rest) {
        AUTO(free) char *line = directive_next_line(&reader.rest);
        reader.line++;
        if (read_line(&reader, list, line, err) < 0)
            return fail(err, "%d: %s", reader.line, err->text);
    }
    return 0;
}
