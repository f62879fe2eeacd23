#include "common/topology/map_policy.h"

#include <strings.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"
#include "common/format/hostfile.h"
#include "common/format/taskmap.h"
#include "common/topology/rankfile.h"

/* Each list of words starts with these, so that an index is a level. */
#define LEVEL_NAMES                                                            \
    "hwthread", "core", "l1cache", "l2cache", "l3cache", "numa", "package"

static const char *const levels[] = {LEVEL_NAMES, "node", NULL};

const char *level_name(enum level level)
{
    return levels[level];
}

/* Returns the index of the one of names that word is, or alone begins. */
static int find_word(const char *word, const char *const *names,
                     struct error *err)
{
    AUTO(strv) struct strv all = {0};
    int found = 0, matches = 0;

    for (int i = 0; names[i]; i++) {
        if (strcasecmp(word, names[i]) == 0 ||
            (strcasecmp(word, "socket") == 0 && streq(names[i], "package")))
            return i;
        if (strncasecmp(word, names[i], strlen(word)) == 0) {
            found = i;
            matches++;
        }
        strv_add(&all, names[i]);
    }
    if (matches == 1)
        return found;
    const char *meant = matches ? NULL : text_closest(word, names);
    if (meant)
        return fail(err, "'%s' is not supported; did you mean %s?", word,
                    meant);
    AUTO(free) char *list = strv_join(&all, ", ");
    return fail(err, "'%s' is %s (use %s)", word,
                matches ? "ambiguous" : "not supported", list);
}

static int read_count(const char *text, const char *what, int *count,
                      struct error *err)
{
    int64_t value;

    if (text_to_int(text, 1, TASKMAP_MAX, &value, err) < 0)
        return fail(err, "%s: %s", what, err->text);
    *count = (int)value;
    return 0;
}

/* value is NULL without an equals sign. */
static int read_map_qualifier(struct map_policy *policy, const char *name,
                              const char *value, struct error *err)
{
    enum { PE, FILE_, SPAN, OVERSUBSCRIBE, NOOVERSUBSCRIBE, HWTCPUS, CORECPUS };
    static const char *const names[] = {
        "pe",      "file",     "span", "oversubscribe", "nooversubscribe",
        "hwtcpus", "corecpus", NULL};
    int word = find_word(name, names, err);

    if (word < 0)
        return -1;
    if (word > FILE_ && value)
        return fail(err, "%s takes no value", names[word]);
    if (word <= FILE_ && (!value || !*value || *value == ':'))
        return fail(err, "%s needs a value, as in %s", names[word],
                    word == PE ? "pe=2" : "file=PATH");
    if (word == PE) {
        AUTO(free) char *count = xstrndup(value, strcspn(value, ":"));
        return read_count(count, "pe", &policy->pe, err);
    }
    if (word == FILE_)
        policy->file = value;
    else if (word == SPAN)
        policy->span = true;
    else if (word == HWTCPUS || word == CORECPUS)
        policy->hwtcpus = word == HWTCPUS;
    else
        policy->oversubscribe = word == OVERSUBSCRIBE;
    return 0;
}

/* Reads "N:OBJECT" from *rest. */
static int read_ppr(struct map_policy *policy, char **rest, struct error *err)
{
    const char *count = strsep(rest, ":"), *object = strsep(rest, ":");

    if (!object)
        return fail(err, "write ppr:N:OBJECT, as in ppr:2:package");
    int level = find_word(object, levels, err);
    if (level < 0)
        return -1;
    policy->map_level = level;
    return read_count(count, "ppr", &policy->per_object, err);
}

static int read_map_by(struct map_policy *policy, const char *text,
                       struct error *err)
{
    static const char *const names[] = {LEVEL_NAMES, "node",     "slot", "ppr",
                                        "seq",       "rankfile", NULL};
    static const enum map_by others[] = {BY_NODE, BY_SLOT, BY_PPR, BY_SEQ,
                                         BY_RANKFILE};
    AUTO(free) char *copy = xstrdup(text);
    char *rest = copy;
    const char *first = strsep(&rest, ":");

    if (*first || !rest) {
        int word = find_word(first, names, err);
        if (word < 0)
            return -1;
        policy->map_by =
            word < LEVEL_NODE ? BY_LEVEL : others[word - LEVEL_NODE];
        policy->map_level = word < LEVEL_NODE ? word : LEVEL_NODE;
    }
    if (policy->map_by == BY_PPR && read_ppr(policy, &rest, err) < 0)
        return -1;
    while (rest) {
        char *value = strsep(&rest, ":");
        const char *name = strsep(&value, "=");
        if (read_map_qualifier(policy, name,
                               value ? text + (value - copy) : NULL, err) < 0)
            return -1;
    }
    return 0;
}

static int read_bind_to(struct map_policy *policy, const char *text,
                        struct error *err)
{
    static const char *const names[] = {LEVEL_NAMES, "none", NULL};
    static const char *const qualifiers[] = {"overload-allowed", "no-overload",
                                             "if-supported", NULL};
    AUTO(free) char *copy = xstrdup(text);
    char *rest = copy;
    const char *first = strsep(&rest, ":");

    if (*first || !rest) {
        int word = find_word(first, names, err);
        if (word < 0)
            return -1;
        policy->bind_to = word < LEVEL_NODE ? BIND_LEVEL : BIND_NONE;
        policy->bind_level = word;
    }
    while (rest) {
        int word = find_word(strsep(&rest, ":"), qualifiers, err);
        if (word < 0)
            return -1;
        if (word < 2) /* binding is always supported */
            policy->overload = word == 0;
    }
    return 0;
}

static int read_rank_by(struct map_policy *policy, const char *text,
                        struct error *err)
{
    static const char *const names[] = {"slot", "node", "fill", "span", NULL};
    int word = find_word(text, names, err);

    policy->rank_by = RANK_SLOT + word;
    return word < 0 ? -1 : 0;
}

int map_policy_refuse_larger(const struct map_policy *policy, struct error *err)
{
    return fail(err,
                "tasks that are mapped by %s cannot be bound to the larger %s; "
                "use --map-by %s or slot",
                level_name(policy->map_level), level_name(policy->bind_level),
                level_name(policy->bind_level));
}

static int check_combination(const struct map_policy *policy, struct error *err)
{
    bool by_object = policy->map_by == BY_LEVEL || policy->map_by == BY_PPR;

    if (policy->file && policy->map_by < BY_SEQ)
        return fail(err, "--map-by: only seq and rankfile read a file");
    if (policy->pe && policy->map_by == BY_RANKFILE)
        return fail(err, "--map-by: pe does not go with a rankfile, which "
                         "names each task's cores");
    if (policy->pe && policy->bind_to != BIND_DEFAULT &&
        policy->bind_level > LEVEL_CORE)
        return fail(err,
                    "pe=%d binds each task to that many cores, so --bind-to "
                    "must be core or hwthread",
                    policy->pe);
    if (by_object && policy->bind_to == BIND_LEVEL &&
        policy->bind_level > MAX(policy->map_level, LEVEL_CORE))
        return map_policy_refuse_larger(policy, err);
    if (policy->rank_by >= RANK_FILL &&
        (policy->map_by == BY_SLOT || policy->map_by == BY_NODE))
        return fail(err, "--rank-by fill and span need tasks that are mapped "
                         "by an object, as with --map-by core or package");
    return 0;
}

static int check_places(json_t *places, struct error *err)
{
    const char *host, *cpus;
    json_t *place;
    size_t i;

    json_array_foreach (places, i, place)
        if (json_take_apart(place, "placement.places", err, "{s:s s?s}", "host",
                            &host, "cpus", &cpus) < 0)
            return -1;
    return 0;
}

int map_policy_decode(struct map_policy *policy, json_t *json,
                      struct error *err)
{
    const char *map_by = NULL, *bind_to = NULL, *rank_by = NULL;
    int oversubscribe = false, cores = 1;

    *policy = (struct map_policy){0};
    if (json && json_take_apart(
                    json, "placement", err, "{s?s s?s s?s s?b s?i s?o}",
                    "map-by", &map_by, "bind-to", &bind_to, "rank-by", &rank_by,
                    "oversubscribe", &oversubscribe, "cores-per-task", &cores,
                    "places", &policy->places) < 0)
        return -1;
    policy->oversubscribe = oversubscribe;
    policy->slots_first = oversubscribe && !map_by;
    if (map_by && read_map_by(policy, map_by, err) < 0)
        return fail(err, "--map-by: %s", err->text);
    if (bind_to && read_bind_to(policy, bind_to, err) < 0)
        return fail(err, "--bind-to: %s", err->text);
    if (rank_by && read_rank_by(policy, rank_by, err) < 0)
        return fail(err, "--rank-by: %s", err->text);
    if (check_combination(policy, err) < 0)
        return -1;
    if (!policy->pe && cores > 1 && policy->map_by != BY_RANKFILE) {
        policy->pe = cores;
        policy->pe_implied = true;
    }
    return check_places(policy->places, err);
}

static json_t *read_sequence(const char *path, struct error *err)
{
    AUTO(hostfile) struct hostfile hosts = {0};

    if (hostfile_read(&hosts, path, err) < 0)
        return NULL;
    json_t *places = json_array();
    for (size_t i = 0; i < hosts.count; i++)
        json_array_append_new(
            places, xpack("{s:o}", "host", json_text(hosts.entries[i].name)));
    return places;
}

int map_policy_load(json_t *json, struct error *err)
{
    struct map_policy policy;

    if (map_policy_decode(&policy, json, err) < 0)
        return -1;
    if (!policy.file)
        return policy.map_by == BY_RANKFILE && !policy.places
                   ? fail(err, "--map-by: write rankfile:file=PATH")
                   : 0;
    AUTO(free) char *path = xstrndup(policy.file, strcspn(policy.file, ":"));
    json_t *places = policy.map_by == BY_SEQ ? read_sequence(path, err)
                                             : rankfile_read(path, err);
    return places ? json_object_set_new(json, "places", places) : -1;
}
