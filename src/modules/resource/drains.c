#include "modules/resource/drains.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

struct drain {
    char *reason; /* NULL unless the node is drained */
    double timestamp;
    bool lasting;
};

struct drains {
    const struct rset *nodes;
    struct drain *by_rank;
    struct idset ranks;
    json_t *elsewhere; /* saved ones, of hosts that are not here */
};

struct drains *drains_create(const struct rset *nodes)
{
    struct drains *drains = xmalloc(sizeof(*drains));

    *drains =
        (struct drains){nodes, xcalloc(nodes->count, sizeof(struct drain)),
                        .elsewhere = json_array()};
    return drains;
}

void drains_destroy(struct drains *drains)
{
    if (!drains)
        return;
    IDSET_FOREACH (rank, &drains->ranks)
        free(drains->by_rank[rank].reason);
    idset_clear(&drains->ranks);
    json_decref(drains->elsewhere);
    free(drains->by_rank);
    free(drains);
}

const struct idset *drains_ranks(const struct drains *drains)
{
    return &drains->ranks;
}

void drains_add(struct drains *drains, const struct idset *ranks,
                const char *reason, double now, enum drain_mode mode)
{
    IDSET_FOREACH (rank, ranks) {
        struct drain *drain = &drains->by_rank[rank];
        if (!drain->reason || mode == DRAIN_AFRESH)
            drain->timestamp = now;
        if (!drain->reason || !*drain->reason || mode == DRAIN_OVERWRITE ||
            mode == DRAIN_AFRESH) {
            free(drain->reason);
            drain->reason = xstrdup(reason);
        }
        drain->lasting |= mode != DRAIN_FINDING;
    }
    idset_unite(&drains->ranks, ranks);
}

void drains_remove(struct drains *drains, const struct idset *ranks)
{
    IDSET_FOREACH (rank, ranks) {
        free(drains->by_rank[rank].reason);
        drains->by_rank[rank] = (struct drain){0};
    }
    idset_subtract(&drains->ranks, ranks);
}

json_t *drains_describe(const struct drains *drains)
{
    AUTO(free) struct idset *groups =
        xcalloc(drains->nodes->count, sizeof(*groups)); /* by first rank */
    AUTO(json) json_t *first_ranks = json_object();
    json_t *all = json_object(), *first;
    const char *likeness;

    IDSET_FOREACH (rank, &drains->ranks) {
        const struct drain *drain = &drains->by_rank[rank];
        AUTO(free) char *key =
            xasprintf("%f %s", drain->timestamp, drain->reason);
        if (!json_object_get(first_ranks, key))
            json_object_set_new(first_ranks, key, json_integer(rank));
        idset_add(
            &groups[json_integer_value(json_object_get(first_ranks, key))],
            rank);
    }
    json_object_foreach (first_ranks, likeness, first) {
        const struct drain *drain = &drains->by_rank[json_integer_value(first)];
        AUTO(idset) struct idset ranks = groups[json_integer_value(first)];
        AUTO(free) char *key = idset_encode(&ranks);
        json_object_set_new(all, key,
                            xpack("{s:f s:s}", "timestamp", drain->timestamp,
                                  "reason", drain->reason));
    }
    return all;
}

/* {HOST: whether several brokers are on it} */
static json_t *find_shared_hosts(const struct rset *nodes)
{
    json_t *shared = json_object();

    for (size_t i = 0; i < nodes->count; i++) {
        const char *host = nodes->nodes[i].host;
        json_object_set_nocheck(shared, host,
                                json_boolean(json_object_get(shared, host)));
    }
    return shared;
}

json_t *drains_save(const struct drains *drains)
{
    AUTO(json) json_t *shared = find_shared_hosts(drains->nodes);
    json_t *saved = json_copy(drains->elsewhere);

    IDSET_FOREACH (rank, &drains->ranks) {
        const struct drain *drain = &drains->by_rank[rank];
        const char *host = drains->nodes->nodes[rank].host;
        if (drain->lasting)
            json_array_append_new(
                saved,
                xpack("{s:i s:o s:O s:f s:s}", "rank", rank, "host",
                      json_text(host), "shared", json_object_get(shared, host),
                      "timestamp", drain->timestamp, "reason", drain->reason));
    }
    return saved;
}

int drains_restore(struct drains *drains, json_t *saved, struct error *err)
{
    size_t index;
    json_t *item;

    json_array_foreach (saved, index, item) {
        AUTO(idset) struct idset ranks = {0};
        AUTO(strv) struct strv hosts = {0};
        const char *host, *reason;
        double timestamp;
        int rank;

        if (json_take_apart(item, "drain", err, "{s:i s:s s:F s:s}", "rank",
                            &rank, "host", &host, "timestamp", &timestamp,
                            "reason", &reason) < 0)
            return -1;
        const struct rset_node *same = rset_find(drains->nodes, rank);
        strv_add(&hosts, host);
        if (same && streq(same->host, host))
            idset_add(&ranks, rank);
        else if (!json_is_true(json_object_get(item, "shared")))
            rset_find_hosts(drains->nodes, &hosts, &ranks);
        if (idset_empty(&ranks))
            json_array_append(drains->elsewhere, item);
        drains_add(drains, &ranks, reason, timestamp, DRAIN_AFRESH);
    }
    return 0;
}
