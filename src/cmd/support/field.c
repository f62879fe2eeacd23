#include "cmd/support/field.h"

#include <ctype.h>
#include <sys/param.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"
#include "common/format/duration.h"

enum { MOST_WIDTH = 10000 };

#define DIGITS "0123456789"

void field_clear(struct field *field)
{
    free(field->name);
    free(field->heading);
    free(field->time_format);
}

/* Reading */

static bool accept(const char **text, const char *any_of, char *found)
{
    if (!**text || !strchr(any_of, **text))
        return false;
    *found = *(*text)++;
    return true;
}

static int read_number(const char **text)
{
    size_t digits = strspn(*text, DIGITS);
    long number = digits ? strtol(*text, NULL, 10) : 0;

    *text += digits;
    return (int)MIN(number, MOST_WIDTH);
}

static bool read_layout(struct field *field, const char *text)
{
    char mark;

    if (text[0] && text[1] && strchr("<>^", text[1]))
        field->fill = *text++;
    accept(&text, "<>^", &field->align);
    field->signs = accept(&text, "+", &mark);
    field->shows_base = accept(&text, "#", &mark);
    if (!field->align && *text == '0')
        field->fill = '0';
    field->width = read_number(&text);
    field->groups = accept(&text, ",", &mark);
    if (accept(&text, ".", &mark))
        field->precision = read_number(&text);
    accept(&text, "sdxofge%h", &field->type);
    field->marks_cut = accept(&text, "+", &mark);
    return !*text;
}

static int refuse_name(const char *name, const struct column *columns,
                       struct error *err)
{
    AUTO(strv) struct strv names = {0};

    for (; columns->name; columns++)
        if (columns->heading)
            strv_add(&names, columns->name);
    const char *meant = text_closest(name, (const char *const *)names.items);
    if (meant)
        return fail(err,
                    "the format has the unknown field '%s': did you mean '%s'?",
                    name, meant);
    return fail(err, "the format has the unknown field '%s'", name);
}

static int find_column(struct field *field, const struct column *columns,
                       struct error *err)
{
    for (const struct column *column = columns; column->name; column++) {
        const char *rest = text_after(field->name, column->name);
        if (!rest || (*rest != '\0') != (rest[-1] == '.'))
            continue;
        if (!column->heading)
            return fail(err, "flux-core's field '%s' is not supported",
                        field->name);
        field->column = column;
        field->heading = xasprintf("%s%s", column->heading, rest);
        for (char *c = field->heading + strlen(column->heading); *c; c++)
            *c = (char)toupper((unsigned char)*c);
        return 0;
    }
    return refuse_name(field->name, columns, err);
}

int field_decode(struct field *field, const char *text,
                 const struct column *columns, struct error *err)
{
    const char *rest = text + strcspn(text, "!:");
    char mark;

    *field = (struct field){
        .name = xstrndup(text, rest - text), .fill = ' ', .precision = -1};
    if (find_column(field, columns, err) < 0)
        return -1;
    if (accept(&rest, "!", &mark) &&
        !accept(&rest, "FHDdPsr", &field->conversion))
        return fail(err,
                    "{%s}: the conversions are !F, !H, !D, !d, !P, !s and !r",
                    text);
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

json_t *field_value(const struct field *field, json_t *row)
{
    return field->column->get ? field->column->get(row, field->name)
                              : json_incref(json_object_get(row, field->name));
}

/* Showing */

static char *show_time(double timestamp, const char *format)
{
    time_t seconds = (time_t)MAX(0, MIN(timestamp, 1e18));
    struct tm local;
    char text[256] = "";

    if (timestamp > 0 && localtime_r(&seconds, &local))
        text[strftime(text, sizeof(text), format, &local)] = '\0';
    return xstrdup(text);
}

/* In five characters, unless it is far over 100%. */
static char *show_percentage(double percent)
{
    if (percent > 0 && percent < 0.1)
        return xasprintf("%.2f%%", percent);
    return xasprintf(percent < 1 ? "%.2g%%" : "%.3g%%", percent);
}

static char *convert(const struct field *field, double number)
{
    switch (field->conversion) {
    case 'F':
        return duration_encode(number);
    case 'H':
        return duration_encode_clock(number);
    case 'P':
        return show_percentage(100 * number);
    default:
        return show_time(number,
                         field->time_format ? field->time_format : "%FT%T");
    }
}

static char *show_number(const struct field *field, const json_t *value)
{
    double number = json_number_value(value);
    int precision = field->precision < 0 ? 6 : field->precision;
    char type = field->type;

    if (type == 'f' || type == 'e')
        return xasprintf(type == 'f' ? "%.*f" : "%.*e", precision, number);
    if (type == '%')
        return xasprintf("%.*f%%", precision, 100 * number);
    if (type == 'g' || (json_is_real(value) && field->precision >= 0))
        return xasprintf("%.*g", precision, number);
    if (json_is_real(value))
        return json_print(value);
    if (type == 'x' || type == 'o')
        return xasprintf(type == 'x' ? "%s%llx" : "%s%llo",
                         !field->shows_base ? ""
                         : type == 'x'      ? "0x"
                                            : "0o",
                         json_integer_value(value));
    return xasprintf("%lld", json_integer_value(value));
}

static void append_number(const struct field *field, const char *text,
                          struct buffer *out)
{
    if (*text == '-' || field->signs)
        buffer_append(out, *text == '-' ? text++ : "+", 1);
    for (size_t left = field->groups ? strspn(text, DIGITS) : 0; left > 3;) {
        size_t group = (left - 1) % 3 + 1;
        buffer_printf(out, "%.*s,", (int)group, text);
        text += group;
        left -= group;
    }
    buffer_add_text(out, text);
}

static char *show_text(const struct field *field, const json_t *value)
{
    if (json_is_boolean(value))
        return xstrdup(json_is_true(value) ? "True" : "False");
    if (json_is_string(value) && field->conversion != 'r')
        return text_printable(json_string_value(value));
    AUTO(free) char *text = json_is_string(value)
                                ? xasprintf("'%s'", json_string_value(value))
                                : json_dumps(value, JSON_REAL_PRECISION(16));
    return text_printable(text);
}

bool field_show(const struct field *field, const json_t *value,
                struct buffer *out)
{
    bool converted = field->conversion && !strchr("sr", field->conversion);

    if (!value || json_is_null(value))
        return false;
    AUTO(free) char *text = !json_is_number(value) ? show_text(field, value)
                            : converted
                                ? convert(field, json_number_value(value))
                                : show_number(field, value);
    if (json_is_number(value) && !converted)
        append_number(field, text, out);
    else
        buffer_add_text(out, text);
    return json_is_number(value) && !field->conversion;
}
