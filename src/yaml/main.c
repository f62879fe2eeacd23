/* flux-yaml - turns one YAML document into JSON, so that flux need not link
 * libyaml.  It reads standard input, and prints the JSON, or else the reason
 * and exits with 1. */
#include <yaml.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/json.h"
#include "common/base/text.h"

/* Aliases can make a short document circular, or enormous. */
enum { MOST_DEPTH = 100, MOST_VALUES = 1 << 20 };

struct reader {
    yaml_document_t document;
    int values;
    struct error err;
};

static bool is_one_of(const char *text, const char *a, const char *b)
{
    return strcasecmp(text, a) == 0 || strcasecmp(text, b) == 0;
}

/* Only what JSON too would read as a number is one: "007" stays text. */
static json_t *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;

    if (node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return json_text(text);
    if (!*text || is_one_of(text, "~", "null"))
        return json_null();
    if (is_one_of(text, "true", "false"))
        return json_boolean(strcasecmp(text, "true") == 0);
    /* RFC 25's own examples write a duration as "3600.". */
    AUTO(free) char *padded =
        xasprintf("%s%s", text, text[strlen(text) - 1] == '.' ? "0" : "");
    AUTO(json) json_t *number = json_loads(padded, JSON_DECODE_ANY, NULL);
    return json_is_number(number) ? STEAL(number) : json_text(text);
}

static json_t *convert(struct reader *reader, int index, int depth);

static json_t *convert_sequence(struct reader *reader, const yaml_node_t *node,
                                int depth)
{
    AUTO(json) json_t *array = json_array();

    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (json_array_append_new(array, convert(reader, *item, depth)) < 0)
            return NULL;
    return STEAL(array);
}

static json_t *convert_mapping(struct reader *reader, const yaml_node_t *node,
                               int depth)
{
    AUTO(json) json_t *object = json_object();

    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key =
            yaml_document_get_node(&reader->document, pair->key);
        if (key->type != YAML_SCALAR_NODE)
            return fail_null(&reader->err, "line %zu: a key must be text",
                             key->start_mark.line + 1);
        const char *name = (const char *)key->data.scalar.value;
        AUTO(json) json_t *value = convert(reader, pair->value, depth);
        if (!value)
            return NULL;
        if (!streq(name, "<<"))
            json_object_set(object, name, value);
        else if (json_object_update_missing(object, value) < 0)
            return fail_null(&reader->err, "line %zu: << takes one mapping",
                             key->start_mark.line + 1);
    }
    return STEAL(object);
}

static json_t *convert(struct reader *reader, int index, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&reader->document, index);

    if (depth > MOST_DEPTH || ++reader->values > MOST_VALUES)
        return fail_null(&reader->err, "line %zu: too deep, or too large",
                         node->start_mark.line + 1);
    return node->type == YAML_SCALAR_NODE ? convert_scalar(node)
           : node->type == YAML_SEQUENCE_NODE
               ? convert_sequence(reader, node, depth + 1)
               : convert_mapping(reader, node, depth + 1);
}

/* Returns null at the end of the input. */
static json_t *read_document(yaml_parser_t *parser, struct reader *reader)
{
    if (!yaml_parser_load(parser, &reader->document))
        return fail_null(&reader->err, "line %zu: %s",
                         parser->problem_mark.line + 1, parser->problem);
    json_t *json = yaml_document_get_root_node(&reader->document)
                       ? convert(reader, 1, 0)
                       : json_null();
    yaml_document_delete(&reader->document);
    return json;
}

static json_t *read_only_document(yaml_parser_t *parser, struct reader *reader)
{
    AUTO(json) json_t *first = read_document(parser, reader);
    AUTO(json) json_t *second = first ? read_document(parser, reader) : NULL;

    if (!second)
        return NULL;
    if (!json_is_null(second))
        return fail_null(&reader->err, "it has more than one document");
    return json_is_null(first) ? fail_null(&reader->err, "it is empty")
                               : STEAL(first);
}

static void start_parser(yaml_parser_t *parser, struct buffer *input)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(
        parser, (const yaml_char_t *)buffer_string(input), input->size);
}

/* Loading takes time as the square of the depth, so look before that. */
static int check_depth(struct buffer *input, struct error *err)
{
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line = 0;
    int depth = 0;

    start_parser(&parser, input);
    while (depth <= MOST_DEPTH + 1 && yaml_parser_parse(&parser, &event) &&
           event.type != YAML_NO_EVENT) {
        depth += event.type == YAML_SEQUENCE_START_EVENT ||
                 event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT ||
                 event.type == YAML_MAPPING_END_EVENT;
        line = event.start_mark.line + 1;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    if (depth > MOST_DEPTH + 1)
        return fail(err, "line %zu: too deep (the limit is %d)", line,
                    MOST_DEPTH);
    return 0;
}

int main(void)
{
    AUTO(buffer) struct buffer input = {0};
    struct reader reader = {0};
    yaml_parser_t parser;

    buffer_read_all(&input, STDIN_FILENO);
    start_parser(&parser, &input);
    AUTO(json) json_t *json = check_depth(&input, &reader.err) < 0
                                  ? NULL
                                  : read_only_document(&parser, &reader);
    yaml_parser_delete(&parser);

    AUTO(free) char *text = json ? json_print(json) : xstrdup(reader.err.text);
    fputs(text, stdout);
    return json && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
