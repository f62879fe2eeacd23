/* resources.c - targets for the ways to name hosts, cores and places. */
#include "fuzz.h"

#include "common/format/constraint.h"
#include "common/format/hostfile.h"
#include "common/format/hostlist.h"
#include "common/format/taskmap.h"
#include "common/topology/map_policy.h"
#include "common/topology/rankfile.h"

static struct error err;

static void fuzz_idset(const char *text)
{
    AUTO(idset) struct idset set = {0}, again = {0};

    if (idset_decode(&set, text, &err) < 0)
        return;
    AUTO(free) char *written = idset_encode(&set);
    int result = idset_decode(&again, written, &err);
    assert(result == 0 && idset_equal(&set, &again));
    assert(idset_count(&set) == idset_count_common(&set, &again));
    idset_subtract(&set, &again);
    assert(idset_empty(&set));
}

static void check_hostlist_round_trip(const struct strv *hosts)
{
    AUTO(strv) struct strv again = {0};
    AUTO(free) char *written = hostlist_encode(hosts->items, hosts->count);
    int result = hostlist_decode(&again, written, &err);

    assert(result == 0 && again.count == hosts->count);
    for (size_t i = 0; i < hosts->count; i++)
        assert(streq(hosts->items[i], again.items[i]));
}

static void fuzz_hostlist(const char *text)
{
    AUTO(strv) struct strv hosts = {0};

    if (hostlist_decode(&hosts, text, &err) < 0)
        return;
    assert(hosts.count <= HOSTLIST_MAX);
    check_hostlist_round_trip(&hosts);
    hostlist_sort(&hosts);
    check_hostlist_round_trip(&hosts);
}

static void check_hostfile(struct hostfile *hosts)
{
    assert(hosts->count > 0);
    hostfile_merge(hosts);
    /* ssh is given the name, and must not take it for an option. */
    for (struct hostfile_entry *each = hosts->entries;
         each < hosts->entries + hosts->count; each++)
        assert(each->name[0] && each->name[0] != '-' && each->slots >= 0);
}

static void fuzz_hostfile(const char *path)
{
    AUTO(hostfile) struct hostfile hosts = {0};

    if (hostfile_read(&hosts, path, &err) == 0)
        check_hostfile(&hosts);
}

static void fuzz_hosts(const char *text)
{
    AUTO(hostfile) struct hostfile hosts = {0};

    if (hostfile_read_list(&hosts, text, &err) == 0)
        check_hostfile(&hosts);
}

static void fuzz_rankfile(const char *path)
{
    AUTO(json) json_t *places = rankfile_read(path, &err);

    for (size_t i = 0; i < json_array_size(places); i++) {
        const char *cpus = json_string_value(
            json_object_get(json_array_get(places, i), "cpus"));
        while (*cpus) {
            AUTO(idset) struct idset set = {0};
            int package,
                result = rankfile_next_slot(&cpus, &package, &set, &err);
            assert(result == 0);
        }
    }
}

static void select_among_four(const json_t *constraint, struct idset *ranks)
{
    AUTO(rset) struct rset nodes = {0};
    AUTO(idset) struct idset some = {0};

    for (int rank = 0; rank < 4; rank++)
        rset_add(&nodes, rank, (char[]){'n', (char)('0' + rank), 0});
    idset_add_range(&some, 1, 2);
    rset_add_property(&nodes, "ssd", &some);
    constraint_select(constraint, &nodes, ranks);
}

/* It may be written either way. */
static void fuzz_constraint(const char *text)
{
    AUTO(json) json_t *constraint = json_loads(text, 0, NULL);
    AUTO(idset) struct idset ranks = {0};
    bool is_json = constraint;

    if (!is_json && !(constraint = constraint_parse(text, &err)))
        return;
    if (constraint_check(constraint, &err) < 0) {
        assert(is_json);
        return;
    }
    free(constraint_describe(constraint));
    select_among_four(constraint, &ranks);
    assert(idset_next(&ranks, 3) == IDSET_NONE);
}

static void fuzz_rset(json_t *json)
{
    AUTO(rset) struct rset rset = {0}, again = {0};

    if (rset_decode(&rset, json, &err) < 0)
        return;
    AUTO(json) json_t *written = rset_encode(&rset);
    int result = rset_decode(&again, written, &err);
    assert(result == 0 && again.count == rset.count);
    for (size_t i = 0; i < rset.count; i++) {
        const struct rset_node *a = &rset.nodes[i], *b = &again.nodes[i];
        assert(a->rank == b->rank && streq(a->host, b->host) &&
               idset_equal(&a->cores, &b->cores) &&
               idset_equal(&a->gpus, &b->gpus) && a->memory == b->memory);
    }
    assert(rset_count_cores(&rset) >= 0 && rset_count_gpus(&rset) >= 0);
}

static void check_taskmap_round_trip(const struct taskmap *map,
                                     const char *text)
{
    AUTO(taskmap) struct taskmap again = {0};
    int result = taskmap_decode(&again, text, &err);

    assert(result == 0 && again.ntasks == map->ntasks &&
           again.size == map->size);
    for (size_t i = 0; i < map->size; i++)
        assert(taskmap_find_node(&again, map->runs[i].first) ==
               map->runs[i].node);
}

static void fuzz_taskmap(const char *text)
{
    AUTO(taskmap) struct taskmap map = {0};

    if (taskmap_decode(&map, text, &err) < 0)
        return;
    AUTO(json) json_t *json = taskmap_encode(&map);
    AUTO(free) char *printed = json_print(json);
    AUTO(free) char *for_pmi = taskmap_encode_pmi(&map);
    check_taskmap_round_trip(&map, printed);
    check_taskmap_round_trip(&map, for_pmi);
}

static void fuzz_policy(const char *text)
{
    static const char *const keys[] = {"map-by", "bind-to", "rank-by"};
    AUTO(json) json_t *json = json_object();
    AUTO(strv) struct strv words = {0};
    struct map_policy policy = {0};

    strv_split(&words, text, " ");
    for (size_t i = 0; i < words.count && i < ARRAY_SIZE(keys); i++)
        json_object_set_new(json, keys[i], json_text(words.items[i]));
    if (map_policy_decode(&policy, json, &err) == 0)
        assert(policy.pe >= 0 &&
               (policy.map_by != BY_PPR || policy.per_object > 0));
}

const struct fuzz_target resource_targets[] = {
    {"idset", fuzz_idset},
    {"hostlist", fuzz_hostlist},
    {"hostfile", .file = fuzz_hostfile},
    {"hosts", fuzz_hosts},
    {"rankfile", .file = fuzz_rankfile},
    {"constraint", fuzz_constraint},
    {"rset", .json = fuzz_rset},
    {"taskmap", fuzz_taskmap},
    {"policy", fuzz_policy},
    {0},
};
