#include "shell/keepsakes.h"

#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

struct keepsake {
    struct msg *msg;
    struct keepsake *prev, *next;
};

static const struct rule {
    const char *topic;
    int most;   /* for each "ranks" */
    bool first; /* the first ones count, and not the latest */
} rules[] = {
    {"exec.started", 1},
    /* Another shell may have missed the release of the one before. */
    {"exec.barrier", 2},
    {"exec.departed", 1},
    {"exec.written", 1},
    {"job-exec.consumed", 1},
    {"job-exec.exception", 4, true},
};

static json_t *field(struct msg *msg, const char *key)
{
    return json_object_get(msg_json(msg), key);
}

static void append(struct keepsake **list, struct msg *msg)
{
    struct keepsake *keepsake = xmalloc(sizeof(*keepsake));

    keepsake->msg = msg_ref(msg);
    DL_APPEND(*list, keepsake);
}

static void drop(struct keepsake **list, struct keepsake *keepsake)
{
    DL_DELETE(*list, keepsake);
    msg_unref(keepsake->msg);
    free(keepsake);
}

void keepsakes_clear(struct keepsakes *kept)
{
    struct keepsake **lists[] = {&kept->news, &kept->output, &kept->writes};

    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        while (*lists[i])
            drop(lists[i], *lists[i]);
}

static bool are_alike(struct msg *a, struct msg *b)
{
    return streq(a->topic, b->topic) &&
           (!field(a, "ranks") ||
            json_equal(field(a, "ranks"), field(b, "ranks")));
}

static void add_news(struct keepsakes *kept, const struct rule *rule,
                     struct msg *msg)
{
    struct keepsake *each, *oldest = NULL;
    int count = 0;

    DL_FOREACH (kept->news, each)
        if (are_alike(each->msg, msg) && count++ == 0)
            oldest = each;
    if (oldest && count == rule->most) {
        if (rule->first)
            return;
        drop(&kept->news, oldest);
    }
    append(&kept->news, msg);
}

void keepsakes_add(struct keepsakes *kept, struct msg *msg)
{
    if (streq(msg->topic, "job-exec.output"))
        append(&kept->output, msg);
    else if (streq(msg->topic, "exec.write"))
        append(&kept->writes, msg);
    /* A warning would be logged anew each time. */
    else if (json_integer_value(field(msg, "severity")) == 0)
        for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
            if (streq(msg->topic, rules[i].topic))
                add_news(kept, &rules[i], msg);
}

static json_int_t offset_of(const struct keepsake *keepsake)
{
    return json_integer_value(field(keepsake->msg, "offset"));
}

static void trim(struct keepsake **stream, json_int_t offset)
{
    while (*stream && offset_of(*stream) < offset)
        drop(stream, *stream);
}

void keepsakes_trim_output(struct keepsakes *kept, json_int_t offset)
{
    trim(&kept->output, offset);
}

void keepsakes_trim_writes(struct keepsakes *kept, json_int_t offset)
{
    trim(&kept->writes, offset);
}

json_int_t keepsakes_output_start(const struct keepsakes *kept,
                                  json_int_t otherwise)
{
    return kept->output ? offset_of(kept->output) : otherwise;
}

void keepsakes_visit(const struct keepsakes *kept,
                     void (*visit)(void *arg, struct msg *msg), void *arg)
{
    const struct keepsake *const lists[] = {kept->output, kept->writes,
                                            kept->news};
    const struct keepsake *each;

    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        DL_FOREACH (lists[i], each)
            visit(arg, each->msg);
}
