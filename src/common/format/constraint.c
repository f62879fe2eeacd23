#include "common/format/constraint.h"

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

static bool is_logical(const char *name)
{
    return streq(name, "and") || streq(name, "or") || streq(name, "not");
}

struct extent {
    size_t terms;
    struct strv hosts;
};

/* Returns whether it is within the limits so far. */
static bool measure(struct extent *extent, const json_t *constraint)
{
    const char *name;
    json_t *values, *value;
    size_t index;

    json_object_foreach ((json_t *)constraint, name, values)
        json_array_foreach (values, index, value) {
            const char *text = json_string_value(value) ?: "";
            struct error why = {0};
            if (streq(name, "hostlist"))
                hostlist_decode(&extent->hosts, text, &why);
            if (streq(name, "ranks"))
                for (; *text; text++)
                    extent->terms += *text == ',';
            if (why.code == E2BIG || ++extent->terms > CONSTRAINT_MAX_TERMS ||
                !measure(extent, value))
                return false;
        }
    return true;
}

int constraint_check_size(const json_t *constraint, struct error *err)
{
    struct extent extent = {0};
    bool fits = measure(&extent, constraint);

    strv_clear(&extent.hosts);
    if (!fits)
        return fail(
            err,
            "the constraint is too large (the limit is %d terms and %d hosts)",
            CONSTRAINT_MAX_TERMS, HOSTLIST_MAX);
    return 0;
}

static int check(const json_t *constraint, struct error *err);

static int check_value(const char *name, const json_t *value, struct error *err)
{
    const char *text = json_string_value(value);
    AUTO(strv) struct strv hosts = {0};
    AUTO(idset) struct idset ranks = {0};

    if (is_logical(name))
        return check(value, err);
    if (!text)
        return fail(err, "the values of the constraint '%s' must be strings",
                    name);
    if (streq(name, "hostlist"))
        return hostlist_decode(&hosts, text, err);
    if (streq(name, "ranks"))
        return idset_decode(&ranks, text, err);
    return rset_check_property(text + (*text == '^'), err);
}

static int check(const json_t *constraint, struct error *err)
{
    const char *name;
    json_t *values, *value;
    size_t index;

    if (constraint && !json_is_object(constraint))
        return fail(err, "a constraint must be an object");
    json_object_foreach ((json_t *)constraint, name, values) {
        if (!is_logical(name) && !streq(name, "properties") &&
            !streq(name, "hostlist") && !streq(name, "ranks"))
            return fail(err,
                        "'%s' is not a constraint operator (use properties, "
                        "hostlist, ranks, and, or, not)",
                        name);
        if (!json_is_array(values))
            return fail(err, "the constraint '%s' must have an array", name);
        json_array_foreach (values, index, value)
            if (check_value(name, value, err) < 0)
                return -1;
    }
    return 0;
}

int constraint_check(const json_t *constraint, struct error *err)
{
    return constraint_check_size(constraint, err) < 0 ? -1
                                                      : check(constraint, err);
}

static void narrow(struct idset *ranks, const json_t *constraint,
                   const struct rset *nodes);

static void narrow_to_property(struct idset *ranks, const char *name,
                               const struct rset *nodes)
{
    bool absent = *name == '^';
    const struct idset *owners = rset_find_property(nodes, name + absent);

    (absent ? idset_subtract : idset_intersect)(ranks, owners);
}

/* Fills an empty set with those of ranks that one value of an operator means,
 * or perhaps with others too. */
static void find_meant(struct idset *meant, const struct idset *ranks,
                       const char *name, const json_t *value,
                       const struct rset *nodes)
{
    const char *text = json_string_value(value);
    AUTO(strv) struct strv hosts = {0};

    if (streq(name, "ranks")) {
        idset_decode(meant, text, NULL);
    } else if (streq(name, "hostlist")) {
        hostlist_decode(&hosts, text, NULL);
        rset_find_hosts(nodes, &hosts, meant);
    } else {
        idset_assign(meant, ranks);
        if (text)
            narrow_to_property(meant, text, nodes);
        else
            narrow(meant, value, nodes);
    }
}

static void narrow_by(struct idset *ranks, const char *name,
                      const json_t *values, const struct rset *nodes)
{
    bool any = streq(name, "ranks") || streq(name, "hostlist") ||
               (streq(name, "or") && json_array_size(values) > 0);
    AUTO(idset) struct idset found = {0};
    size_t index;
    json_t *value;

    if (!any)
        idset_assign(&found, ranks);
    json_array_foreach (values, index, value) {
        AUTO(idset) struct idset meant = {0};
        find_meant(&meant, ranks, name, value, nodes);
        (any ? idset_unite : idset_intersect)(&found, &meant);
    }
    (streq(name, "not") ? idset_subtract : idset_intersect)(ranks, &found);
}

/* Removes from ranks those that do not meet all of its operators. */
static void narrow(struct idset *ranks, const json_t *constraint,
                   const struct rset *nodes)
{
    const char *name;
    json_t *values;

    json_object_foreach ((json_t *)constraint, name, values)
        narrow_by(ranks, name, values, nodes);
}

void constraint_select(const json_t *constraint, const struct rset *nodes,
                       struct idset *ranks)
{
    rset_get_ranks(nodes, ranks);
    narrow(ranks, constraint, nodes);
}

static void describe(struct buffer *text, const json_t *constraint,
                     bool nested);

static void describe_operator(struct buffer *text, const char *name,
                              const json_t *values, bool nested)
{
    bool negated = streq(name, "not");
    bool enclosed = (nested || negated) && json_array_size(values) > 1;
    const char *prefix = streq(name, "hostlist") ? "host:"
                         : streq(name, "ranks")  ? "rank:"
                                                 : "";
    const char *joint = *prefix || streq(name, "or") ? " or " : " and ";
    size_t index;
    json_t *value;

    buffer_printf(text, "%s%s", negated ? "not " : "", enclosed ? "(" : "");
    json_array_foreach (values, index, value) {
        buffer_printf(text, "%s%s", index ? joint : "", prefix);
        if (json_is_string(value))
            buffer_printf(text, "%s", json_string_value(value));
        else
            describe(text, value,
                     nested || negated || json_array_size(values) > 1);
    }
    if (json_array_size(values) == 0)
        buffer_printf(text, *prefix ? "nothing" : "anything");
    if (enclosed)
        buffer_printf(text, ")");
}

static void describe(struct buffer *text, const json_t *constraint, bool nested)
{
    bool several = json_object_size(constraint) > 1;
    const char *name, *joint = several && nested ? "(" : "";
    json_t *values;

    json_object_foreach ((json_t *)constraint, name, values) {
        buffer_printf(text, "%s", joint);
        describe_operator(text, name, values, nested || several);
        joint = " and ";
    }
    if (several && nested)
        buffer_printf(text, ")");
    if (json_object_size(constraint) == 0)
        buffer_printf(text, "anything");
}

char *constraint_describe(const json_t *constraint)
{
    struct buffer text = {0};

    describe(&text, constraint, false);
    return buffer_finish(&text);
}

/* The values of the operator, if the constraint has no other. */
static json_t *only(const json_t *constraint, const char *name)
{
    return json_object_size(constraint) == 1 ? json_object_get(constraint, name)
                                             : NULL;
}

json_t *constraint_join(json_t *a, json_t *b)
{
    if (json_object_size(a) == 0 || json_object_size(b) == 0)
        return json_incref(json_object_size(a) ? a : b);
    if (only(a, "properties") && only(b, "properties")) {
        json_t *both = json_copy(only(a, "properties"));
        json_array_extend(both, only(b, "properties"));
        return xpack("{s:o}", "properties", both);
    }
    json_t *terms =
        only(a, "and") ? json_copy(only(a, "and")) : xpack("[O]", a);
    json_array_append(terms, b);
    return xpack("{s:o}", "and", terms);
}

/* A new array without the suffix, or NULL if it does not end so. */
static json_t *strip_suffix(json_t *array, json_t *suffix)
{
    AUTO(json) json_t *rest = json_copy(array);
    size_t left = json_array_size(array);

    for (size_t i = json_array_size(suffix); i-- > 0;) {
        if (left == 0 || !json_equal(json_array_get(array, --left),
                                     json_array_get(suffix, i)))
            return NULL;
        json_array_remove(rest, left);
    }
    return suffix ? STEAL(rest) : NULL;
}

json_t *constraint_unjoin(json_t *joined, json_t *b)
{
    if (!b || json_equal(joined, b))
        return b ? NULL : json_incref(joined);
    AUTO(json) json_t *last = xpack("[O]", b);
    AUTO(json) json_t *terms = strip_suffix(only(joined, "and"), last);
    json_t *properties =
        strip_suffix(only(joined, "properties"), only(b, "properties"));

    if (properties)
        return xpack("{s:o}", "properties", properties);
    if (json_array_size(terms) == 1)
        return json_incref(json_array_get(terms, 0));
    return terms ? xpack("{s:O}", "and", terms) : json_incref(joined);
}
