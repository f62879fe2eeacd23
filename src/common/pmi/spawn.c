#include "common/pmi/spawn.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

enum {
    PROCESSES_MAX = 1 << 24,
    ARGUMENTS_MAX = 1 << 17,
    PAIRS_MAX = 1024, /* of one app's info, and of the keys */
};

/* A list is a count, and words whose keys are a prefix and a number. */
struct pair_names {
    const char *count, *key, *value;
};

/* The two protocols say the same with different keys. */
static const struct dialect {
    const char *divider; /* starts the words of each app */
    const char *napps, *command, *processes, *argc, *argument;
    struct pair_names info, keys;
} dialects[] = {
    [1] = {"mcmd", "totspawns", "execname", "nprocs", "argcnt", "arg",
           .info = {"info_num", "info_key_", "info_val_"},
           .keys = {"preput_num", "preput_key_", "preput_val_"}},
    [2] = {"subcmd", "ncmds", "subcmd", "maxprocs", "argc", "argv",
           .info = {"infokeycount", "infokey", "infoval"},
           .keys = {"preputcount", "ppkey", "ppval"}},
};

void pmi_spawn_clear(struct pmi_spawn *spawn)
{
    for (size_t i = 0; i < spawn->napps; i++) {
        strv_clear(&spawn->apps[i].argv);
        env_clear(&spawn->apps[i].info);
    }
    free(spawn->apps);
    env_clear(&spawn->keys);
    *spawn = (struct pmi_spawn){0};
}

/* One that is missing is 0. */
static int get_count(const struct pmi_line *words, const char *key, int least,
                     int most, struct error *err)
{
    const char *text = pmi_line_get(words, key);
    int64_t count;

    if (text_to_int(text ? text : "0", least, most, &count, err) < 0)
        return fail(err, "%s: %s", key, err->text);
    return (int)count;
}

/* Adds `count` items, which may come in any order.  RFC 13 numbers them from 0,
 * but MPICH numbers arguments from 1. */
static int get_list(struct strv *list, struct pmi_line words,
                    const char *prefix, int count, struct error *err)
{
    AUTO(free) const char **items = xcalloc(count + 2, sizeof(*items));

    for (struct pmi_word word; pmi_line_shift(&words, &word);) {
        const char *number = text_after(word.key, prefix);
        int64_t index;
        if (number && text_to_int(number, 0, count, &index, NULL) == 0)
            items[index] = word.value;
    }
    for (int first = !items[0] && items[1] ? 1 : 0, i = first;
         i < first + count; i++) {
        if (!items[i])
            return fail(err, "%s%d is missing", prefix, i);
        strv_add(list, items[i]);
    }
    return 0;
}

static int get_pairs(struct env *pairs, const struct pmi_line *words,
                     const struct pair_names *names, struct error *err)
{
    AUTO(strv) struct strv keys = {0};
    AUTO(strv) struct strv values = {0};
    int count = get_count(words, names->count, 0, PAIRS_MAX, err);

    if (count < 0 || get_list(&keys, *words, names->key, count, err) < 0 ||
        get_list(&values, *words, names->value, count, err) < 0)
        return -1;
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        if (!*key || strchr(key, '='))
            return fail(err, "'%s' cannot be a key", key);
        if (strlen(values.items[i]) > PMI_VALUE_MAX)
            return fail(err, "the value of %s is too long", key);
        env_set(pairs, key, values.items[i]);
    }
    if (pairs->vars.count > PAIRS_MAX)
        return fail(err, "there are more than %d keys", PAIRS_MAX);
    return 0;
}

/* Returns the number of its processes. */
static int add_app(struct pmi_spawn *spawn, const struct pmi_line *words,
                   const struct dialect *names, int room, struct error *err)
{
    const char *command = pmi_line_get(words, names->command);
    int count, argc;

    if (!command || !*command)
        return fail(err, "%s is missing", names->command);
    if ((count = get_count(words, names->processes, 1, room, err)) < 0 ||
        (argc = get_count(words, names->argc, 0, ARGUMENTS_MAX, err)) < 0)
        return -1;

    spawn->apps = xgrow(spawn->apps, spawn->napps, sizeof(*spawn->apps));
    struct pmi_app *app = &spawn->apps[spawn->napps++];
    *app = (struct pmi_app){.count = count};
    strv_add(&app->argv, command);
    if (get_list(&app->argv, *words, names->argument, argc, err) < 0 ||
        get_pairs(&app->info, words, &names->info, err) < 0)
        return -1;
    return count;
}

/* Removes and returns the first word, and those up to the next divider. */
static struct pmi_line shift_segment(struct pmi_line *rest, const char *divider)
{
    const char *start = rest->start;
    struct pmi_word word;

    while (pmi_line_shift(rest, &word) && rest->start != rest->end &&
           !streq(rest->start, divider))
        continue;
    return (struct pmi_line){start, rest->start};
}

int pmi_spawn_decode(struct pmi_spawn *spawn, const struct pmi_line *request,
                     int version, struct error *err)
{
    const struct dialect *names = &dialects[version];
    int napps = get_count(request, names->napps, 1, PROCESSES_MAX, err);
    int room = PROCESSES_MAX;

    if (napps < 0)
        return -1;
    for (struct pmi_line rest = *request; rest.start != rest.end;) {
        struct pmi_line words = shift_segment(&rest, names->divider);
        int count = 0;

        if (get_pairs(&spawn->keys, &words, &names->keys, err) < 0 ||
            (streq(words.start, names->divider) &&
             (count = add_app(spawn, &words, names, room, err)) < 0))
            return -1;
        room -= count;
    }
    if (spawn->napps != (size_t)napps)
        return fail(err, "%s is %d, but %zu came", names->napps, napps,
                    spawn->napps);
    return 0;
}
