#include "cmd/support/table.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"

struct place {
    char *before; /* literal text */
    struct field field;
    bool expands;
    bool hidden; /* until a row has something there */
};

struct key {
    struct field field;
    bool descending;
};

/* The first byte of a cell. */
enum { CELL_TEXT = 't', CELL_NUMBER = 'n' };

struct table {
    const struct column *columns;
    struct place *places;
    size_t count;
    char *after;
    struct key *keys;
    size_t nkeys;
    int width;
    struct buffer rows; /* strings: for each its colour, and then its cells */
};

static void clear_keys(struct table *table)
{
    while (table->nkeys > 0)
        field_clear(&table->keys[--table->nkeys].field);
    free(STEAL(table->keys));
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->count; i++) {
        free(table->places[i].before);
        field_clear(&table->places[i].field);
    }
    clear_keys(table);
    buffer_clear(&table->rows);
    free(table->places);
    free(table->after);
    free(table);
}

/* Reading the format */

static bool cut_suffix(struct buffer *text, const char *suffix)
{
    size_t size = strlen(suffix);

    if (text->size < size ||
        memcmp(text->data + text->size - size, suffix, size) != 0)
        return false;
    text->size -= size;
    return true;
}

static struct field *add_place(struct table *table, struct buffer *literal)
{
    table->places = xgrow(table->places, table->count, sizeof(*table->places));
    struct place *place = &table->places[table->count++];

    place->expands = cut_suffix(literal, "+:");
    place->hidden = cut_suffix(literal, place->expands ? "?" : "?:");
    place->before = buffer_finish(literal);
    return &place->field;
}

static int read_places(struct table *table, const char *format,
                       struct error *err)
{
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
            return fail(err, "the format has a '%c' with no partner", *next);
        AUTO(free) char *text = xstrndup(next + 1, end - next - 1);
        if (field_decode(add_place(table, &literal), text, table->columns,
                         err) < 0)
            return -1;
        next = end;
    }
    if (table->count == 0)
        return fail(
            err,
            "the format '%s' is not 'default', and has no field such as {%s}",
            format, table->columns->name);
    table->after = buffer_finish(&literal);
    return 0;
}

struct table *table_create(const char *format, const struct column *columns,
                           struct error *err)
{
    AUTO(table) struct table *table = xcalloc(1, sizeof(*table));
    const char *order = text_after(format, "sort:");

    table->columns = columns;
    if (order) {
        AUTO(free) char *keys = xstrndup(order, strcspn(order, " {"));
        if (table_set_order(table, keys, err) < 0)
            return NULL;
        format = order + strlen(keys);
        format += strspn(format, " ");
    }
    return read_places(table, format, err) < 0 ? NULL : STEAL(table);
}

bool table_shows(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (streq(table->places[i].field.name, name))
            return true;
    return false;
}

const struct column *table_column(const struct table *table, size_t n)
{
    if (n < table->count)
        return table->places[n].field.column;
    n -= table->count;
    return n < table->nkeys ? table->keys[n].field.column : NULL;
}

void table_set_width(struct table *table, int width)
{
    table->width = width;
}

/* Sorting */

int table_set_order(struct table *table, const char *keys, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    clear_keys(table);
    strv_split(&names, keys, ", ");
    for (size_t i = 0; i < names.count; i++) {
        table->keys = xgrow(table->keys, table->nkeys, sizeof(*table->keys));
        struct key *key = &table->keys[table->nkeys++];
        key->descending = *names.items[i] == '-';
        const char *name = names.items[i] + key->descending;
        if (field_decode(&key->field, name, table->columns, NULL) < 0)
            return fail(err, "cannot sort by '%s', which is not a field", name);
    }
    return 0;
}

bool table_has_order(const struct table *table)
{
    return table->nkeys > 0;
}

enum kind { KIND_EMPTY, KIND_NUMBER, KIND_TEXT };

static enum kind kind_of(const json_t *value)
{
    if (json_is_number(value) || json_is_boolean(value))
        return KIND_NUMBER;
    return json_string_length(value) ? KIND_TEXT : KIND_EMPTY;
}

static long double number_of(const json_t *value)
{
    return json_is_integer(value) ? (long double)json_integer_value(value)
           : json_is_real(value)  ? json_real_value(value)
                                  : json_is_true(value);
}

static int compare_values(const json_t *a, const json_t *b)
{
    if (kind_of(a) != kind_of(b))
        return kind_of(a) < kind_of(b) ? -1 : 1;
    if (kind_of(a) == KIND_TEXT)
        return strcmp(json_string_value(a), json_string_value(b));
    return (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
}

struct sorting {
    const struct table *table;
    json_t *values; /* nkeys for each row */
};

static int compare_rows(const void *left, const void *right, void *arg)
{
    const struct sorting *sorting = arg;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    size_t nkeys = sorting->table->nkeys;

    for (size_t i = 0; i < nkeys; i++) {
        int order =
            compare_values(json_array_get(sorting->values, a * nkeys + i),
                           json_array_get(sorting->values, b * nkeys + i));
        if (order)
            return sorting->table->keys[i].descending ? -order : order;
    }
    return (a > b) - (a < b);
}

/* An id sorts as the number in the row, rather than as its spelling. */
static json_t *sort_value(const struct field *field, json_t *row)
{
    const char *needs = field->column->needs;
    json_t *value = needs && streq(needs, "id")
                        ? json_incref(json_object_get(row, "id"))
                        : field_value(field, row);

    return value ? value : json_null();
}

json_t *table_sort(const struct table *table, const json_t *rows)
{
    size_t count = json_array_size(rows);
    AUTO(free) size_t *order = xcalloc(count + 1, sizeof(*order));
    AUTO(json) json_t *values = json_array();
    json_t *sorted = json_array();

    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        for (size_t k = 0; k < table->nkeys; k++)
            json_array_append_new(values, sort_value(&table->keys[k].field,
                                                     json_array_get(rows, i)));
    }
    qsort_r(order, count, sizeof(*order), compare_rows,
            &(struct sorting){table, values});
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, json_array_get(rows, order[i]));
    return sorted;
}

/* Printing */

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

static void add_cell(struct buffer *rows, struct place *place, json_t *row)
{
    AUTO(json) json_t *value = field_value(&place->field, row);
    size_t start = rows->size;

    buffer_append(rows, (char[]){CELL_TEXT}, 1);
    if (field_show(&place->field, value, rows))
        rows->data[start] = CELL_NUMBER;
    buffer_append(rows, "", 1);

    const char *text = rows->data + start + 1;
    if (place->hidden && !is_nothing(text) && !streq(text, "0"))
        place->hidden = false;
    if (place->expands)
        place->field.width =
            MAX(place->field.width, measure(text, -1, &(int){0}));
}

void table_add(struct table *table, json_t *row, const char *colour)
{
    colour = colour ? colour : "";
    buffer_append(&table->rows, colour, strlen(colour) + 1);
    for (size_t i = 0; i < table->count; i++)
        add_cell(&table->rows, &table->places[i], row);
}

static void pad(struct buffer *line, char fill, int count)
{
    while (count-- > 0)
        buffer_append(line, &fill, 1);
}

static void lay_out(struct buffer *line, const struct place *place,
                    const char *text, bool numeric)
{
    const struct field *field = &place->field;
    int most = numeric || place->expands ? -1 : field->precision, bytes;
    int length = measure(text, most, &bytes);
    bool marked = text[bytes] && field->marks_cut && most > 0;
    int room = MAX(field->width - length, 0);
    int align = field->align ? field->align : numeric ? '>' : '<';
    int left = align == '>' ? room : align == '^' ? room / 2 : 0;

    if (place->hidden)
        return;
    if (marked)
        measure(text, most - 1, &bytes);
    buffer_add_text(line, place->before);
    pad(line, field->fill, left);
    buffer_append(line, text, bytes);
    pad(line, '+', marked);
    pad(line, field->fill, room - left);
}

/* Empties line. */
static void print_line(const struct table *table, struct buffer *line,
                       const char *colour, FILE *out)
{
    int bytes;

    buffer_add_text(line, table->after);
    if (table->width > 0 &&
        measure(buffer_string(line), -1, &bytes) > table->width) {
        measure(line->data, table->width - 1, &bytes);
        line->size = bytes;
        pad(line, '+', 1);
    }
    if (*colour)
        fprintf(out, "\033[%sm%s\033[0m\n", colour, buffer_string(line));
    else
        fprintf(out, "%s\n", buffer_string(line));
    line->size = 0;
}

void table_flush(struct table *table, bool header, FILE *out)
{
    AUTO(buffer) struct buffer line = {0};

    for (size_t i = 0; header && i < table->count; i++) {
        struct place plain = table->places[i];
        plain.field.fill = ' ';
        plain.field.precision = -1;
        lay_out(&line, &plain, plain.field.heading, false);
    }
    if (header)
        print_line(table, &line, "", out);
    for (size_t at = 0; at < table->rows.size;) {
        const char *colour = table->rows.data + at;
        at += strlen(colour) + 1;
        for (size_t i = 0; i < table->count; i++) {
            const struct place *place = &table->places[i];
            const char *cell = table->rows.data + at, *text = cell + 1;
            lay_out(&line, place,
                    place->field.type == 'h' && is_nothing(text) ? "-" : text,
                    *cell == CELL_NUMBER);
            at += strlen(cell) + 1;
        }
        print_line(table, &line, colour, out);
    }
    buffer_clear(&table->rows);
}

void table_print(struct table *table, const json_t *rows, bool header,
                 FILE *out)
{
    AUTO(json) json_t *sorted = table_sort(table, rows);

    for (size_t i = 0; i < json_array_size(sorted); i++)
        table_add(table, json_array_get(sorted, i), NULL);
    table_flush(table, header, out);
}
