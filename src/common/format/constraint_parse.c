/* constraint_parse.c - RFC 35.  From the loosest binding to the tightest:
 * blanks (which mean and), or, and, not. */
#include <ctype.h>

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/constraint.h"

enum { DEPTH_MAX = 100 };

struct parser {
    const char *next;
    int depth;
    struct error *err;
};

static bool ends_term(char c)
{
    return !c || isspace((unsigned char)c) || strchr("()|&", c);
}

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    return *parser->next;
}

static bool accept_text(struct parser *parser, const char *token)
{
    peek(parser);
    const char *after = text_after(parser->next, token);

    if (!after || (isalpha((unsigned char)*token) && !ends_term(*after)))
        return false;
    parser->next = after;
    return true;
}

static bool accept_and(struct parser *parser)
{
    return accept_text(parser, "&&") || accept_text(parser, "&") ||
           accept_text(parser, "and");
}

static bool accept_or(struct parser *parser)
{
    return accept_text(parser, "||") || accept_text(parser, "|") ||
           accept_text(parser, "or");
}

static json_t *make_term(const char *name, const char *operand,
                         struct error *err)
{
    AUTO(strv) struct strv properties = {0};

    if (!operand[strspn(operand, ",")])
        return fail_null(err, "a term is empty");
    if (streq(name, "host") || streq(name, "hosts") || streq(name, "hostlist"))
        return xpack("{s:[o]}", "hostlist", json_text(operand));
    if (streq(name, "rank") || streq(name, "ranks"))
        return xpack("{s:[o]}", "ranks", json_text(operand));
    if (!streq(name, "properties"))
        return fail_null(err,
                         "'%s:' is not an operator (use properties:, host: or "
                         "rank:)",
                         name);
    json_t *values = json_array();
    strv_split(&properties, operand, ",");
    for (size_t i = 0; i < properties.count; i++)
        json_array_append_new(values, json_text(properties.items[i]));
    return xpack("{s:o}", "properties", values);
}

static json_t *parse_term(struct parser *parser)
{
    AUTO(buffer) struct buffer operand = {0};
    AUTO(free) char *name = NULL;
    struct parser ahead = *parser;
    char quote = 0;

    if (ends_term(*parser->next) || accept_and(&ahead) || accept_or(&ahead))
        return *parser->next
                   ? fail_null(parser->err, "a term is missing before '%s'",
                               parser->next)
                   : fail_null(parser->err, "a term is missing at the end");
    for (char c; (c = *parser->next) && (quote || !ends_term(c));
         parser->next++) {
        if (quote ? c == quote : c == '\'' || c == '"')
            quote = (char)(quote ? 0 : c);
        else if (c == ':' && !quote && !name)
            name = buffer_finish(&operand);
        else
            buffer_append(&operand, &c, 1);
    }
    if (quote)
        return fail_null(parser->err, "a quote is not closed");
    return make_term(name ? name : "properties", buffer_string(&operand),
                     parser->err);
}

/* Takes constraint, and passes on a NULL. */
static json_t *negate(json_t *constraint)
{
    return constraint ? xpack("{s:[o]}", "not", constraint) : NULL;
}

static json_t *parse_sequence(struct parser *parser);

static json_t *parse_factor(struct parser *parser)
{
    AUTO(json) json_t *factor = NULL;

    if (++parser->depth > DEPTH_MAX)
        return fail_null(parser->err, "it is nested more than %d deep",
                         DEPTH_MAX);
    if (accept_text(parser, "not")) {
        factor = negate(parse_factor(parser));
    } else if (accept_text(parser, "-")) {
        factor = negate(parse_term(parser));
    } else if (!accept_text(parser, "(")) {
        factor = parse_term(parser);
    } else {
        factor = parse_sequence(parser);
        if (factor && !accept_text(parser, ")"))
            return fail_null(parser->err, "a '(' is not closed");
    }
    parser->depth--;
    return STEAL(factor);
}

/* Takes both, and passes on a NULL in b. */
static json_t *both(json_t *a, json_t *b)
{
    json_t *joined = b ? constraint_join(a, b) : NULL;

    json_decref(a);
    json_decref(b);
    return joined;
}

static json_t *parse_conjunction(struct parser *parser)
{
    json_t *all = parse_factor(parser);

    while (all && accept_and(parser))
        all = both(all, parse_factor(parser));
    return all;
}

static json_t *parse_alternatives(struct parser *parser)
{
    AUTO(json) json_t *terms = json_array();

    do {
        json_t *term = parse_conjunction(parser);
        if (!term)
            return NULL;
        json_array_append_new(terms, term);
    } while (accept_or(parser));
    return json_array_size(terms) == 1 ? json_incref(json_array_get(terms, 0))
                                       : xpack("{s:O}", "or", terms);
}

static json_t *parse_sequence(struct parser *parser)
{
    json_t *all = parse_alternatives(parser);

    while (all && peek(parser) && peek(parser) != ')')
        all = both(all, parse_alternatives(parser));
    return all;
}

json_t *constraint_parse(const char *text, struct error *err)
{
    struct error why;
    struct parser parser = {text, .err = &why};
    AUTO(json) json_t *constraint = parse_sequence(&parser);

    if (constraint && peek(&parser))
        error_set(&why, EINVAL, "a ')' has no '('");
    else if (constraint && constraint_check(constraint, &why) == 0)
        return STEAL(constraint);
    return fail_null(err, "bad constraint '%.200s': %s", text, why.text);
}
