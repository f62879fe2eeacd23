/* templates.c - targets for text with fields in it. */
#include "fuzz.h"

#include "cmd/support/table.h"
#include "common/format/braces.h"
#include "common/format/mustache.h"

static struct error err;

/* No format brings out the control character in a row. */
static void fuzz_format(const char *format)
{
    static const struct column columns[] = {
        {"s", "S"}, {"i", "I"}, {"f", "F"}, {"x", "X"}, {"a.", "A."}, {0}};
    AUTO(table) struct table *table = table_create(format, columns, &err);
    AUTO(free) char *text = NULL;
    size_t size;

    if (!table)
        return;
    AUTO(json) json_t *rows = xpack(
        "[{s:s s:i s:f s:[s] s:{s:s}} {s:s s:I s:f s:b} {s:f}]", "s",
        "\002\xc3\xa9", "i", 65, "f", 1.8e9, "x", "\002", "a", "b", "\002", "s",
        "", "i", (json_int_t)INT64_MIN, "f", 1e300, "x", true, "f", -0.5);
    FILE *out = open_memstream(&text, &size);
    table_set_width(table, strlen(format) % 2 ? 20 : 0);
    table_print(table, rows, true, out);
    fclose(out);
    assert(!memchr(text, '\002', size) || strpbrk(format, "\002\\"));
}

static void check_mustache(const char *text)
{
    struct idset tasks = {&(struct idset_range){0, 1}, 1};
    struct rset_node node = {.host = "n0", .cores = tasks};
    struct mustache_facts facts = {.scope = mustache_scope(text),
                                   .name = "name",
                                   .node = &node,
                                   .node_tasks = &tasks,
                                   .tmpdir = "/tmp"};

    mustache_check(text, &err);
    AUTO(free) char *rendered = mustache_render(text, &facts);
    assert(strstr(text, "{{") || streq(rendered, text));
}

static void fuzz_template(const char *text)
{
    struct braces_inputs inputs = {(const char *[]){"a/b.c", "", "/."}, 3, 5};
    AUTO(free) char *copy = braces_expand_cc(text, 7);
    AUTO(free) char *command = braces_expand_inputs(text, &inputs);

    assert(strchr(text, '{') || (streq(copy, text) && streq(command, text)));
    check_mustache(text);
}

const struct fuzz_target template_targets[] = {
    {"format", fuzz_format},
    {"template", fuzz_template},
    {0},
};
