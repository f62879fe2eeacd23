#include "common/format/rset.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

void rset_node_assign(struct rset_node *node, const struct rset_node *other)
{
    idset_assign(&node->cores, &other->cores);
    idset_assign(&node->gpus, &other->gpus);
    node->memory = other->memory;
    node->others_gpus = other->others_gpus;
}

static void clear_node(struct rset_node *node)
{
    free(node->host);
    idset_clear(&node->cores);
    idset_clear(&node->gpus);
}

void rset_clear(struct rset *rset)
{
    for (size_t i = 0; i < rset->count; i++)
        clear_node(&rset->nodes[i]);
    free(rset->nodes);
    for (size_t i = 0; i < rset->nproperties; i++) {
        free(rset->properties[i].name);
        idset_clear(&rset->properties[i].ranks);
    }
    free(rset->properties);
    json_decref(rset->graphs);
    *rset = (struct rset){0};
}

struct rset_node *rset_add(struct rset *rset, int rank, const char *host)
{
    rset->nodes = xgrow(rset->nodes, rset->count, sizeof(*rset->nodes));
    struct rset_node *node = &rset->nodes[rset->count++];
    *node = (struct rset_node){.rank = rank, .host = xstrdup(host)};
    return node;
}

static int compare_ranks(const void *a, const void *b)
{
    return ((const struct rset_node *)a)->rank -
           ((const struct rset_node *)b)->rank;
}

void rset_sort(struct rset *rset)
{
    if (rset->count > 1)
        qsort(rset->nodes, rset->count, sizeof(*rset->nodes), compare_ranks);
}

struct rset_node *rset_find(const struct rset *rset, int rank)
{
    if (rset->count == 0)
        return NULL;
    return bsearch(&(struct rset_node){.rank = rank}, rset->nodes, rset->count,
                   sizeof(*rset->nodes), compare_ranks);
}

int rset_count_cores(const struct rset *rset)
{
    int count = 0;

    for (size_t i = 0; i < rset->count; i++)
        count += idset_count(&rset->nodes[i].cores);
    return count;
}

int rset_count_gpus(const struct rset *rset)
{
    int count = 0;

    for (size_t i = 0; i < rset->count; i++)
        count += idset_count(&rset->nodes[i].gpus);
    return count;
}

void rset_get_ranks(const struct rset *rset, struct idset *ranks)
{
    if (rset->count == 0)
        return;
    int first = rset->nodes[0].rank, last = rset->nodes[rset->count - 1].rank;
    if ((size_t)(last - first) == rset->count - 1) { /* there is no gap */
        idset_add_range(ranks, first, last);
        return;
    }
    for (size_t i = 0; i < rset->count; i++)
        idset_add(ranks, rset->nodes[i].rank);
}

const char *rset_find_hosts(const struct rset *rset, const struct strv *hosts,
                            struct idset *ranks)
{
    AUTO(json) json_t *found = json_object();

    for (size_t i = 0; i < hosts->count; i++)
        json_object_set_nocheck(found, hosts->items[i], json_false());
    for (size_t i = 0; i < rset->count; i++) {
        if (!json_object_get(found, rset->nodes[i].host))
            continue;
        json_object_set_nocheck(found, rset->nodes[i].host, json_true());
        idset_add(ranks, rset->nodes[i].rank);
    }
    for (size_t i = 0; i < hosts->count; i++)
        if (json_is_false(json_object_get(found, hosts->items[i])))
            return hosts->items[i];
    return NULL;
}

int rset_find_targets(const struct rset *rset, const char *text,
                      struct idset *ranks, struct error *err)
{
    AUTO(idset) struct idset known = {0}, unknown = {0};
    AUTO(strv) struct strv hosts = {0};

    if (idset_decode(&unknown, text, NULL) < 0) {
        if (hostlist_decode(&hosts, text, err) < 0)
            return -1;
        const char *host = rset_find_hosts(rset, &hosts, ranks);
        return host ? fail_code(err, ENOENT, "there is no host '%s'", host) : 0;
    }
    rset_get_ranks(rset, &known);
    idset_assign(ranks, &unknown);
    idset_intersect(ranks, &known);
    idset_subtract(&unknown, &known);
    if (!idset_empty(&unknown))
        return fail_code(err, ENOENT, "there is no rank %d",
                         idset_next(&unknown, IDSET_NONE));
    return 0;
}

void rset_select(struct rset *part, const struct rset *whole,
                 const struct idset *ranks)
{
    IDSET_FOREACH (rank, ranks) {
        const struct rset_node *node = rset_find(whole, rank);
        if (node)
            rset_node_assign(rset_add(part, rank, node->host), node);
    }
    rset_inherit_properties(part, whole);
}

int rset_check_property(const char *name, struct error *err)
{
    const char *illegal = strpbrk(name, "!&'\"^`|()");

    if (!*name)
        return fail(err, "a property must have a name");
    if (illegal)
        return fail(err, "the property '%s' must not contain %c", name,
                    *illegal);
    return 0;
}

static struct rset_property *find_property(const struct rset *rset,
                                           const char *name)
{
    for (size_t i = 0; i < rset->nproperties; i++)
        if (streq(rset->properties[i].name, name))
            return &rset->properties[i];
    return NULL;
}

void rset_add_property(struct rset *rset, const char *name,
                       const struct idset *ranks)
{
    struct rset_property *property = find_property(rset, name);

    if (idset_empty(ranks))
        return;
    if (!property) {
        rset->properties =
            xgrow(rset->properties, rset->nproperties, sizeof(*property));
        property = &rset->properties[rset->nproperties++];
        *property = (struct rset_property){xstrdup(name)};
    }
    idset_unite(&property->ranks, ranks);
}

const struct idset *rset_find_property(const struct rset *rset,
                                       const char *name)
{
    static const struct idset none;
    const struct rset_property *property = find_property(rset, name);

    return property ? &property->ranks : &none;
}

void rset_inherit_properties(struct rset *part, const struct rset *whole)
{
    for (size_t i = 0; i < whole->nproperties; i++) {
        const struct rset_property *property = &whole->properties[i];
        AUTO(idset) struct idset ranks = {0};

        if (part->nslots && *property->name == '+')
            continue;
        for (size_t n = 0; n < part->count; n++)
            if (idset_has(&property->ranks, part->nodes[n].rank))
                idset_add(&ranks, part->nodes[n].rank);
        rset_add_property(part, property->name, &ranks);
    }
}

char *rset_hostlist(const struct rset *rset)
{
    AUTO(free) char **hosts = xcalloc(rset->count, sizeof(*hosts));

    for (size_t i = 0; i < rset->count; i++)
        hosts[i] = rset->nodes[i].host;
    return hostlist_encode(hosts, rset->count);
}
