#include "cmd/support/table.h"

#include <math.h>
#include <sys/param.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/duration.h"

enum { MOST_WIDTH = 10000 };

struct field {
    char *before; /* literal text */
    const struct column *column;
    char conversion, fill, align, type;
    char *time_format; /* for the conversion d */
    int width, precision;
    bool optional, expands, marks_cut, hidden;
};

struct table {
    struct field *fields;
    size_t count;
    char *after;
};

void table_destroy(struct table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->count; i++) {
        free(table->fields[i].before);
        free(table->fields[i].time_format);
    }
    free(table->fields);
    free(table->after);
    free(table);
}

/* Reading the format */

static bool accept(const char **text, const char *any_of, char *found)
{
    if (!**text || !strchr(any_of, **text))
        return false;
    *found = *(*text)++;
    return true;
}

static int read_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    long number = digits ? strtol(*text, NULL, 10) : 0;

    *text += digits;
    return (int)MIN(number, MOST_WIDTH);
}

static bool read_layout(struct field *field, const char *text)
{
    char mark;

    if (text[0] && text[1] && strchr("<>^", text[1]))
        field->fill = *text++;
    if (!accept(&text, "<>^", &field->align) && *text == '0')
        field->fill = '0';
    field->width = read_number(&text);
    if (accept(&text, ".", &mark))
        field->precision = read_number(&text);
    accept(&text, "sdfgeh", &field->type);
    field->marks_cut = accept(&text, "+", &mark);
    return !*text;
}

/* text is what stands between the braces. */
static int read_field(struct field *field, const char *text,
                      const struct column *columns, struct error *err)
{
    AUTO(free) char *name = xstrndup(text, strcspn(text, "!:"));
    const char *rest = text + strlen(name);
    char mark;

    while (columns->name && !streq(columns->name, name))
        columns++;
    if (!columns->name)
        return fail(err, "the format has the unknown field '%s'", name);
    field->column = columns;
    if (accept(&rest, "!", &mark) &&
        !accept(&rest, "FHDds", &field->conversion))
        return fail(err, "{%s}: the conversions are !F, !H, !D and !d", text);
    if (*rest && !accept(&rest, ":", &mark))
        return fail(err, "{%s} is malformed", text);
    if (field->conversion == 'd') {
        const char *layout = strstr(rest, "::");
        size_t size = layout ? (size_t)(layout - rest) : strlen(rest);
        field->time_format = size ? xstrndup(rest, size) : xstrdup("%FT%T");
        rest = layout ? layout + strlen("::") : "";
    }
    return read_layout(field, rest) ? 0 : fail(err, "{%s} is malformed", text);
}

static bool cut_suffix(struct buffer *text, const char *suffix)
{
    size_t size = strlen(suffix);

    if (text->size < size ||
        memcmp(text->data + text->size - size, suffix, size) != 0)
        return false;
    text->size -= size;
    return true;
}

static struct field *add_field(struct table *table, struct buffer *literal)
{
    table->fields = xgrow(table->fields, table->count, sizeof(*table->fields));
    struct field *field = &table->fields[table->count++];

    *field = (struct field){.fill = ' ', .precision = -1};
    field->expands = cut_suffix(literal, "+:");
    field->optional = cut_suffix(literal, field->expands ? "?" : "?:");
    field->before = buffer_finish(literal);
    return field;
}

struct table *table_create(const char *format, const struct column *columns,
                           struct error *err)
{
    AUTO(table) struct table *table = xcalloc(1, sizeof(*table));
    AUTO(buffer) struct buffer literal = {0};

    for (const char *next = format; *next; next++) {
        bool brace = *next == '{' || *next == '}';
        if (!brace || next[1] == *next) {
            buffer_append(&literal, next, 1);
            next += brace;
            continue;
        }
        const char *end = strchr(next, '}');
        if (!end || end == next)
            return fail_null(err, "the format has a '%c' with no partner",
                             *next);
        AUTO(free) char *text = xstrndup(next + 1, end - next - 1);
        if (read_field(add_field(table, &literal), text, columns, err) < 0)
            return NULL;
        next = end;
    }
    if (table->count == 0)
        return fail_null(
            err,
            "the format '%s' is not 'default', and has no field such as {%s}",
            format, columns->name);
    table->after = buffer_finish(&literal);
    return STEAL(table);
}

bool table_shows(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (streq(table->fields[i].column->name, name))
            return true;
    return false;
}

/* Making a cell's text */

static char *show_time(double timestamp, const char *format)
{
    time_t seconds = (time_t)timestamp;
    struct tm local;
    char text[256] = "";

    if (timestamp > 0 && localtime_r(&seconds, &local))
        text[strftime(text, sizeof(text), format, &local)] = '\0';
    return xstrdup(text);
}

static char *show_number(const struct field *field, const json_t *value)
{
    double number = json_number_value(value);
    long long whole = llround(MIN(number, 1e18));
    int precision = field->precision < 0 ? 6 : field->precision;

    if (field->conversion == 'F')
        return duration_encode(number);
    if (field->conversion == 'H')
        return xasprintf("%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60,
                         whole % 60);
    if (field->conversion == 'D' || field->conversion == 'd')
        return show_time(number,
                         field->time_format ? field->time_format : "%FT%T");
    if (field->type == 'f' || field->type == 'e')
        return xasprintf(field->type == 'f' ? "%.*f" : "%.*e", precision,
                         number);
    if (field->type == 'g' || (json_is_real(value) && field->precision >= 0))
        return xasprintf("%.*g", precision, number);
    return json_print(value);
}

static char *show_value(const struct field *field, const json_t *value)
{
    if (json_is_number(value))
        return show_number(field, value);
    if (json_is_boolean(value))
        return xstrdup(json_is_true(value) ? "True" : "False");
    return text_printable(json_is_string(value) ? json_string_value(value)
                                                : "");
}

static bool is_nothing(const char *text)
{
    return !*text || streq(text, "0s") || streq(text, "0.0") ||
           streq(text, "0:00:00");
}

/* Counts characters, up to `most`, and gives how many bytes they take. */
static int measure(const char *text, int most, int *bytes)
{
    int count = 0;

    for (*bytes = 0; text[*bytes]; ++*bytes)
        if ((text[*bytes] & 0xc0) != 0x80 && count++ == most)
            return most;
    return count;
}

/* Printing */

static void print_cell(const struct field *field, const char *text,
                       bool numeric, FILE *out)
{
    int most = numeric || field->expands ? -1 : field->precision, bytes;
    int length = measure(text, most, &bytes);
    bool marked = text[bytes] && field->marks_cut && most > 0;
    int room = MAX(field->width - length, 0);
    int align = field->align ? field->align : numeric ? '>' : '<';
    int left = align == '>' ? room : align == '^' ? room / 2 : 0;

    if (marked)
        measure(text, most - 1, &bytes);
    fputs(field->before, out);
    for (int i = 0; i < left; i++)
        fputc(field->fill, out);
    fprintf(out, "%.*s%s", bytes, text, marked ? "+" : "");
    for (int i = left; i < room; i++)
        fputc(field->fill, out);
}

static void print_row(const struct table *table, const json_t *row, FILE *out)
{
    for (const struct field *field = table->fields;
         field < table->fields + table->count; field++) {
        if (field->hidden)
            continue;
        const json_t *value = json_object_get(row, field->column->name);
        AUTO(free) char *text = show_value(field, value);
        print_cell(field, field->type == 'h' && is_nothing(text) ? "-" : text,
                   json_is_number(value) && !field->conversion, out);
    }
    fprintf(out, "%s\n", table->after);
}

static void print_header(const struct table *table, FILE *out)
{
    for (size_t i = 0; i < table->count; i++) {
        struct field plain = table->fields[i];
        plain.fill = ' ';
        if (plain.type && strchr("feg", plain.type))
            plain.precision = -1;
        if (!plain.hidden)
            print_cell(&plain, plain.column->heading, false, out);
    }
    fprintf(out, "%s\n", table->after);
}

static void fit_to_rows(struct field *field, const json_t *rows)
{
    field->hidden = field->optional;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO(free) char *text =
            show_value(field, json_object_get(json_array_get(rows, i),
                                              field->column->name));
        int length = measure(text, -1, &(int){0});
        if (!is_nothing(text) && !streq(text, "0"))
            field->hidden = false;
        if (field->expands)
            field->width = MAX(field->width, length);
    }
}

void table_print(struct table *table, const json_t *rows, bool header,
                 FILE *out)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->fields[i].optional || table->fields[i].expands)
            fit_to_rows(&table->fields[i], rows);
    if (header)
        print_header(table, out);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(table, json_array_get(rows, i), out);
}
