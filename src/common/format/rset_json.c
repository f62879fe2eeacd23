/* rset_json.c - writes and reads a resource set as R. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"
#include "common/format/memory.h"
#include "common/format/rset.h"

#define WRITER "efflux"

/* One entry for all the ranks that have the same children. */
static json_t *encode_r_lite(const struct rset *rset)
{
    json_t *entries = json_array();
    AUTO(json) json_t *index_of = json_object();
    AUTO(free) struct idset *ranks = xcalloc(rset->count, sizeof(*ranks));

    for (size_t i = 0; i < rset->count; i++) {
        const struct rset_node *node = &rset->nodes[i];
        AUTO(free) char *cores = idset_encode(&node->cores);
        AUTO(free) char *gpus = idset_encode(&node->gpus);
        AUTO(free) char *key = xasprintf("%s/%s", cores, gpus);

        if (!json_object_get(index_of, key)) {
            json_int_t index = (json_int_t)json_array_size(entries);
            json_object_set_new(index_of, key, json_integer(index));
            json_array_append_new(entries, xpack("{s:n s:{s:s s:s*}}", "rank",
                                                 "children", "core", cores,
                                                 "gpu", *gpus ? gpus : NULL));
        }
        idset_add(&ranks[json_integer_value(json_object_get(index_of, key))],
                  node->rank);
    }
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_object_set_new(json_array_get(entries, i), "rank",
                            idset_to_json(&ranks[i]));
        idset_clear(&ranks[i]);
    }
    return entries;
}

static json_t *encode_properties(const struct rset *rset)
{
    json_t *json = rset->nproperties ? json_object() : NULL;

    for (size_t i = 0; i < rset->nproperties; i++)
        json_object_set_new(json, rset->properties[i].name,
                            idset_to_json(&rset->properties[i].ranks));
    return json;
}

/* One entry for all the ranks that have as much; NULL if none has any. */
static json_t *encode_memory(const struct rset *rset)
{
    AUTO(idset) struct idset done = {0};
    json_t *entries = NULL;

    for (size_t i = 0; i < rset->count; i++) {
        AUTO(idset) struct idset ranks = {0};
        json_int_t bytes = rset->nodes[i].memory;
        if (bytes == 0 || idset_has(&done, rset->nodes[i].rank))
            continue;
        for (size_t n = i; n < rset->count; n++)
            if (rset->nodes[n].memory == bytes)
                idset_add(&ranks, rset->nodes[n].rank);
        idset_unite(&done, &ranks);
        entries = entries ? entries : json_array();
        json_array_append_new(
            entries,
            xpack("{s:o s:I}", "ranks", idset_to_json(&ranks), "bytes", bytes));
    }
    return entries;
}

static json_t *encode_scheduling(const struct rset *rset)
{
    json_t *memory = encode_memory(rset);
    AUTO(idset) struct idset others = {0};

    for (size_t i = 0; i < rset->count; i++)
        if (rset->nodes[i].others_gpus)
            idset_add(&others, rset->nodes[i].rank);
    if (!memory && !rset->graphs && idset_empty(&others))
        return NULL;
    return xpack("{s:s s:o* s:o* s:O*}", "writer", WRITER, "memory", memory,
                 "others-gpus",
                 idset_empty(&others) ? NULL : idset_to_json(&others), "graphs",
                 rset->graphs);
}

json_t *rset_encode(const struct rset *rset)
{
    AUTO(free) char *hosts = rset_hostlist(rset);

    return xpack("{s:i s:{s:o s:[s] s:o* s:f s:f s:o*} s:o*}", "version", 1,
                 "execution", "R_lite", encode_r_lite(rset), "nodelist", hosts,
                 "nslots", rset->nslots ? json_integer(rset->nslots) : NULL,
                 "starttime", rset->starttime, "expiration", rset->expiration,
                 "properties", encode_properties(rset), "scheduling",
                 encode_scheduling(rset));
}

/* Adds the entry's nodes with no names, up to `most` nodes in all. */
static int decode_entry(struct rset *rset, json_t *entry, size_t most,
                        struct error *err)
{
    const char *rank_text, *core_text, *gpu_text = "";
    AUTO(idset) struct idset ranks = {0}, cores = {0}, gpus = {0};

    if (json_take_apart(entry, "R", err, "{s:s s:{s:s s?s}}", "rank",
                        &rank_text, "children", "core", &core_text, "gpu",
                        &gpu_text) < 0 ||
        idset_decode(&ranks, rank_text, err) < 0 ||
        idset_decode(&cores, core_text, err) < 0 ||
        idset_decode(&gpus, gpu_text, err) < 0)
        return -1;
    if (rset->count + idset_count(&ranks) > most)
        return fail(err, "malformed R: it has more ranks than hosts");
    IDSET_FOREACH (rank, &ranks) {
        struct rset_node *node = rset_add(rset, rank, "");
        idset_assign(&node->cores, &cores);
        idset_assign(&node->gpus, &gpus);
    }
    return 0;
}

static int decode_nodes(struct rset *rset, json_t *entries, json_t *nodelist,
                        struct error *err)
{
    AUTO(strv) struct strv hosts = {0};
    size_t index;
    json_t *item;

    json_array_foreach (nodelist, index, item) {
        if (!json_is_string(item))
            return fail(err, "malformed R: its nodelist must hold strings");
        if (hostlist_decode(&hosts, json_string_value(item), err) < 0)
            return -1;
    }
    json_array_foreach (entries, index, item)
        if (decode_entry(rset, item, hosts.count, err) < 0)
            return -1;
    if (rset->count != hosts.count)
        return fail(err, "malformed R: it has more hosts than ranks");
    rset_sort(rset);
    for (size_t i = 0; i < hosts.count; i++) {
        struct rset_node *node = &rset->nodes[i];
        if (i > 0 && node->rank == node[-1].rank)
            return fail(err, "malformed R: rank %d is there twice", node->rank);
        free(node->host);
        node->host = STEAL(hosts.items[i]);
    }
    return 0;
}

static int decode_properties(struct rset *rset, json_t *properties,
                             struct error *err)
{
    const char *name;
    json_t *value;

    if (properties && !json_is_object(properties))
        return fail(err, "malformed R: its properties must be an object");
    json_object_foreach (properties, name, value) {
        AUTO(idset) struct idset ranks = {0};
        if (!json_is_string(value))
            return fail(err, "malformed R: the property '%s' must be an idset",
                        name);
        if (rset_check_property(name, err) < 0 ||
            idset_decode(&ranks, json_string_value(value), err) < 0)
            return -1;
        rset_add_property(rset, name, &ranks);
    }
    return 0;
}

/* Another scheduler's key means nothing here. */
static int decode_scheduling(struct rset *rset, json_t *scheduling,
                             struct error *err)
{
    size_t index;
    json_t *entry;

    if (!streq(json_string_at(scheduling, "writer"), WRITER))
        return 0;
    const char *others_text = json_string_at(scheduling, "others-gpus");
    AUTO(idset) struct idset others = {0};
    if (idset_decode(&others, others_text, err) < 0)
        return -1;
    for (size_t i = 0; i < rset->count; i++)
        rset->nodes[i].others_gpus = idset_has(&others, rset->nodes[i].rank);
    rset->graphs = json_incref(json_object_get(scheduling, "graphs"));
    json_array_foreach (json_object_get(scheduling, "memory"), index, entry) {
        AUTO(idset) struct idset ranks = {0};
        const char *text;
        json_int_t bytes;
        if (json_take_apart(entry, "R", err, "{s:s s:I}", "ranks", &text,
                            "bytes", &bytes) < 0 ||
            idset_decode(&ranks, text, err) < 0)
            return -1;
        if (bytes < 0 || bytes > MEMORY_MAX)
            return fail(err, "malformed R: no node has %lld bytes of memory",
                        bytes);
        for (size_t i = 0; i < rset->count; i++)
            if (idset_has(&ranks, rset->nodes[i].rank))
                rset->nodes[i].memory = bytes;
    }
    return 0;
}

int rset_decode(struct rset *rset, json_t *json, struct error *err)
{
    json_t *entries, *nodelist;
    int version;

    if (json_take_apart(json, "R", err, "{s:i s:{s:o s:o s?i s?F s?F}}",
                        "version", &version, "execution", "R_lite", &entries,
                        "nodelist", &nodelist, "nslots", &rset->nslots,
                        "starttime", &rset->starttime, "expiration",
                        &rset->expiration) < 0)
        return -1;
    if (version != 1)
        return fail(err, "R version %d is not supported (use 1)", version);
    if (!json_is_array(entries) || !json_is_array(nodelist))
        return fail(err, "malformed R: R_lite and nodelist must be arrays");
    if (rset->expiration > 0 && rset->expiration < rset->starttime)
        return fail(err, "malformed R: it expires before it starts");
    if (decode_nodes(rset, entries, nodelist, err) < 0 ||
        decode_scheduling(rset, json_object_get(json, "scheduling"), err) < 0)
        return -1;
    return decode_properties(rset, json_path_get(json, "execution.properties"),
                             err);
}
