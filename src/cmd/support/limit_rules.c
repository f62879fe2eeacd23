#include "cmd/support/limit_rules.h"

#include <fnmatch.h>
#include <sys/resource.h>

#include "common/base/strv.h"
#include "common/base/text.h"

enum { UNLIMITED = -1 };

static const struct limit {
    const char *name;
    int resource;
    bool by_default;
} known[] = {
    {"cpu", RLIMIT_CPU, true},         {"fsize", RLIMIT_FSIZE, true},
    {"data", RLIMIT_DATA, true},       {"stack", RLIMIT_STACK, true},
    {"core", RLIMIT_CORE, true},       {"nofile", RLIMIT_NOFILE, true},
    {"as", RLIMIT_AS, true},           {"rss", RLIMIT_RSS, true},
    {"nproc", RLIMIT_NPROC, true},     {"memlock", RLIMIT_MEMLOCK},
    {"msgqueue", RLIMIT_MSGQUEUE},     {"nice", RLIMIT_NICE},
    {"rtprio", RLIMIT_RTPRIO},         {"rttime", RLIMIT_RTTIME},
    {"sigpending", RLIMIT_SIGPENDING},
};

static json_t *current(const struct limit *limit)
{
    struct rlimit ours;

    getrlimit(limit->resource, &ours);
    return json_integer(ours.rlim_cur > INT64_MAX ? UNLIMITED
                                                  : (json_int_t)ours.rlim_cur);
}

json_t *limit_rules_default(void)
{
    json_t *limits = json_object();

    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (known[i].by_default)
            json_object_set_new(limits, known[i].name, current(&known[i]));
    return limits;
}

static int read_value(const char *text, int64_t *value, struct error *err)
{
    *value = UNLIMITED;
    if (streq(text, "unlimited") || streq(text, "infinity") ||
        streq(text, "inf"))
        return 0;
    return text_to_int(text, UNLIMITED, INT64_MAX, value, err);
}

static int refuse_name(const char *name, struct error *err)
{
    const char *names[ARRAY_SIZE(known) + 1] = {0};

    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        names[i] = known[i].name;
    const char *meant = text_closest(name, names);
    return meant ? fail(err, "unknown limit '%s': did you mean '%s'?", name,
                        meant)
                 : fail(err, "unknown limit '%s' (see flux-run(1))", name);
}

static int apply(json_t *limits, char *rule, struct error *err)
{
    bool removes = *rule == '-', matched = false;
    char *text = rule + removes;
    const char *pattern = strsep(&text, "=");
    int64_t value = 0;

    if (text && read_value(text, &value, err) < 0)
        return -1;
    if (streq(pattern, "ofile")) /* its name on BSD */
        pattern = "nofile";
    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (fnmatch(pattern, known[i].name, 0) != 0)
            continue;
        matched = true;
        if (removes)
            json_object_del(limits, known[i].name);
        else
            json_object_set_new(limits, known[i].name,
                                text ? json_integer(value)
                                     : current(&known[i]));
    }
    return matched ? 0 : refuse_name(pattern, err);
}

int limit_rules_apply(json_t *limits, const char *rules, struct error *err)
{
    AUTO(strv) struct strv list = {0};

    strv_split(&list, rules, ",");
    for (size_t i = 0; i < list.count; i++)
        if (apply(limits, list.items[i], err) < 0)
            return -1;
    return 0;
}
