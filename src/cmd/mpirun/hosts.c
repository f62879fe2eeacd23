#include "cmd/mpirun/hosts.h"

#include <sys/param.h>

#include "cmd/support/this_host.h"
#include "common/base/alloc.h"

void groups_clear(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        hostfile_clear(&groups->items[i].mentions);
        hostfile_clear(&groups->items[i].hosts);
    }
    free(groups->items);
}

const char *host_without_user(const char *name)
{
    const char *at = strrchr(name, '@');
    return at ? at + 1 : name;
}

char *host_key(const char *name)
{
    name = host_without_user(name);
    return text_to_key(this_host_is(name) ? "localhost" : name);
}

static void add_entry(struct hostfile *hosts, struct hostfile_entry entry)
{
    hosts->entries = xgrow(hosts->entries, hosts->count, sizeof(entry));
    entry.name = xstrdup(entry.name);
    hosts->entries[hosts->count++] = entry;
}

static void copy_entries(struct hostfile *to, const struct hostfile *from)
{
    for (size_t i = 0; i < from->count; i++)
        add_entry(to, from->entries[i]);
}

/* Returns the index of each host's first entry, by key. */
static json_t *index_hosts(const struct hostfile *hosts)
{
    json_t *index = json_object();

    for (size_t i = hosts->count; i-- > 0;) {
        AUTO(free) char *key = host_key(hosts->entries[i].name);
        json_object_set_new(index, key, json_integer((json_int_t)i));
    }
    return index;
}

static const struct hostfile_entry *look_up(const struct hostfile *hosts,
                                            json_t *index, const char *name)
{
    AUTO(free) char *key = host_key(name);
    json_t *found = json_object_get(index, key);

    return found ? &hosts->entries[json_integer_value(found)] : NULL;
}

/* Each host goes by the name that it first had. */
static void merge(struct hostfile *merged, const struct hostfile *mentions)
{
    AUTO(json) json_t *index = index_hosts(mentions);

    for (size_t i = 0; i < mentions->count; i++) {
        struct hostfile_entry entry = mentions->entries[i];
        entry.name = look_up(mentions, index, entry.name)->name;
        add_entry(merged, entry);
    }
    hostfile_merge(merged);
}

static int64_t count_slots(const struct hostfile *hosts)
{
    int64_t slots = 0;

    for (size_t i = 0; i < hosts->count; i++)
        slots += MAX(hosts->entries[i].slots, 1);
    return slots;
}

/* A bare name in --host is one slot.  Only if that leaves too few for the
 * tasks does it have all that the hostfile gives it. */
static void narrow(struct group *group, const struct hostfile *file,
                   const char *path, int64_t ntasks)
{
    AUTO(hostfile) struct hostfile known = {0};
    bool too_few = count_slots(&group->hosts) < ntasks;

    merge(&known, file);
    AUTO(json) json_t *index = index_hosts(&known);
    for (size_t i = 0; i < group->hosts.count; i++) {
        struct hostfile_entry *host = &group->hosts.entries[i];
        const struct hostfile_entry *listed =
            look_up(&known, index, host->name);
        if (!listed)
            die("--host: %s is not in the hostfile %s", host->name, path);
        if (!host->slots)
            host->slots = too_few ? listed->slots : 1;
        host->max_slots = listed->max_slots;
        if (host->max_slots)
            host->slots = MIN(host->slots, host->max_slots);
        if (!strchr(host->name, '@')) {
            free(host->name);
            host->name = xstrdup(listed->name);
        }
    }
}

static void read_lists(struct group *group, const struct strv *lists)
{
    struct error err;

    for (size_t i = 0; i < lists->count; i++)
        if (hostfile_read_list(&group->mentions, lists->items[i], &err) < 0)
            die("--host: %s", err.text);
}

/* Those of a rankfile, unless it counts hosts that are named elsewhere. */
static void read_places(struct hostfile *mentions, json_t *policy)
{
    struct error err;
    json_t *place;
    size_t i;

    json_array_foreach (json_object_get(policy, "places"), i, place) {
        const char *name = json_string_value(json_object_get(place, "host"));
        if (*name == '+') {
            hostfile_clear(mentions);
            return;
        }
        if (hostfile_read_list(mentions, name, &err) < 0)
            die("--map-by: %s", err.text);
    }
}

/* What is in force, from one program to the next. */
struct scope {
    const char *path;
    struct hostfile file; /* read once, since it may be a pipe */
    const struct strv *lists;
    const struct hostfile *fallback;
    json_t *policy;
};

static void auto_scope(struct scope *scope)
{
    hostfile_clear(&scope->file);
}

static void fill(struct group *group, struct scope *scope, int64_t ntasks)
{
    struct error err;

    if (scope->path && scope->file.count == 0)
        check(hostfile_read(&scope->file, scope->path, &err), &err);
    if (scope->lists)
        read_lists(group, scope->lists);
    else
        copy_entries(&group->mentions,
                     scope->path ? &scope->file : scope->fallback);
    if (group->mentions.count == 0)
        read_places(&group->mentions, scope->policy);
    merge(&group->hosts, &group->mentions);
    if (scope->lists && scope->path)
        narrow(group, &scope->file, scope->path, ntasks);
    else if (scope->lists)
        for (size_t i = 0; i < group->hosts.count; i++)
            group->hosts.entries[i].slots =
                MAX(group->hosts.entries[i].slots, 1);
}

static bool changes_hostfile(const struct segment *segment,
                             const struct scope *scope)
{
    return segment->hostfile &&
           !(scope->path && streq(segment->hostfile, scope->path));
}

static void enter(struct scope *scope, const struct segment *segment)
{
    if (changes_hostfile(segment, scope)) {
        hostfile_clear(&scope->file);
        scope->path = segment->hostfile;
    }
    scope->lists = segment->hosts.count ? &segment->hosts : NULL;
}

static bool starts_group(const struct segment *segment,
                         const struct scope *scope, bool has_own_file)
{
    return segment->hosts.count || changes_hostfile(segment, scope) ||
           (scope->lists && (has_own_file || segment->hostfile));
}

void groups_read(struct groups *groups, const struct line *line,
                 const struct hostfile *fallback, json_t *policy)
{
    AUTO(scope) struct scope scope = {
        .path = line->default_hostfile, .fallback = fallback, .policy = policy};
    bool has_own_file = false;

    for (size_t next = 0; next < line->count;) {
        const struct segment *first = &line->segments[next];
        struct group group = {.first = next, .own_slots = first->hosts.count};
        int64_t ntasks = 0;

        enter(&scope, first);
        has_own_file = has_own_file || first->hostfile;
        do {
            ntasks += line->segments[next++].count;
            group.count++;
        } while (next < line->count &&
                 !starts_group(&line->segments[next], &scope, has_own_file));
        fill(&group, &scope, ntasks);
        groups->items = xgrow(groups->items, groups->count, sizeof(group));
        groups->items[groups->count++] = group;
    }
}

void groups_list_hosts(const struct groups *groups, struct strv *names)
{
    AUTO(hostfile) struct hostfile all = {0}, merged = {0};

    for (size_t i = 0; i < groups->count; i++)
        copy_entries(&all, &groups->items[i].hosts);
    merge(&merged, &all);
    for (size_t i = 0; i < merged.count; i++)
        strv_add(names, merged.entries[i].name);
}
