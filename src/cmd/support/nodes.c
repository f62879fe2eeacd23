#include "cmd/support/nodes.h"

#include "common/base/alloc.h"

/* A core or GPU is in one of these, shifted if its node is down. */
enum { UNUSED = 1, USED = 2, DOWN_SHIFT = 2 };

static const struct {
    const char *name;
    int mask;
} state_names[] = {{"free", UNUSED},
                   {"allocated", USED | USED << DOWN_SHIFT},
                   {"down", (UNUSED | USED) << DOWN_SHIFT},
                   {"up", UNUSED | USED},
                   {"all", UNUSED | USED | (UNUSED | USED) << DOWN_SHIFT}};

int nodes_decode(struct nodes *nodes, struct msg *response, struct error *err)
{
    json_t *all, *allocated, *down;

    if (msg_unpack(response, err, "{s:o s:o s:o}", "all", &all, "allocated",
                   &allocated, "down", &down) < 0 ||
        rset_decode(&nodes->all, all, err) < 0 ||
        rset_decode(&nodes->allocated, allocated, err) < 0)
        return -1;
    return rset_decode(&nodes->down, down, err);
}

void nodes_load(struct nodes *nodes, struct cli *cli)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, 0, "resource.sched-status", NULL);
    struct error err;

    check(nodes_decode(nodes, response, &err), &err);
}

void nodes_clear(struct nodes *nodes)
{
    rset_clear(&nodes->all);
    rset_clear(&nodes->allocated);
    rset_clear(&nodes->down);
}

int nodes_state(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(state_names); i++)
        if (streq(name, state_names[i].name))
            return state_names[i].mask;
    die("'%s' is not a state (use free, allocated, down, up or all)", name);
}

static void select_ids(struct idset *ids, const struct idset *all,
                       const struct idset *used, int states)
{
    if (states & UNUSED) {
        idset_assign(ids, all);
        idset_subtract(ids, used);
    }
    if (states & USED)
        idset_unite(ids, used);
}

void nodes_select(struct rset *chosen, const struct nodes *nodes, int states,
                  const struct idset *ranks)
{
    static const struct rset_node nothing;

    IDSET_FOREACH (rank, ranks) {
        const struct rset_node *node = rset_find(&nodes->all, rank);
        const struct rset_node *used = rset_find(&nodes->allocated, rank);
        int here =
            rset_find(&nodes->down, rank) ? states >> DOWN_SHIFT : states;
        AUTO(idset) struct idset cores = {0}, gpus = {0};

        used = used ? used : &nothing;
        select_ids(&cores, &node->cores, &used->cores, here);
        select_ids(&gpus, &node->gpus, &used->gpus, here);
        if (idset_empty(&cores) && idset_empty(&gpus))
            continue;
        struct rset_node *added = rset_add(chosen, rank, node->host);
        idset_assign(&added->cores, &cores);
        idset_assign(&added->gpus, &gpus);
    }
    rset_inherit_properties(chosen, &nodes->all);
}

void nodes_count(const struct nodes *nodes, const struct idset *ranks,
                 json_t *counts)
{
    static const char *const units[] = {"nnodes", "ncores", "ngpus"};

    for (size_t i = 0; i < ARRAY_SIZE(state_names); i++) {
        AUTO(rset) struct rset part = {0};

        nodes_select(&part, nodes, state_names[i].mask, ranks);
        int values[] = {(int)part.count, rset_count_cores(&part),
                        rset_count_gpus(&part)};
        for (size_t j = 0; j < ARRAY_SIZE(units); j++) {
            AUTO(free) char *key =
                xasprintf("resources.%s.%s", state_names[i].name, units[j]);
            json_object_set_new(counts, key, json_integer(values[j]));
        }
    }
}

void roster_load(struct roster *roster, struct cli *cli)
{
    struct msg *response = cli_call(cli, 0, "resource.status", NULL);
    json_t *R, *drains, *drain;
    const char *key;
    struct error err;

    roster->response = response;
    if (msg_unpack(response, &err, "{s:o s:o}", "R", &R, "drain", &drains) <
            0 ||
        rset_decode(&roster->all, R, &err) < 0 ||
        msg_unpack_idset(response, "online", &roster->online, &err) < 0 ||
        msg_unpack_idset(response, "exclude", &roster->excluded, &err) < 0)
        die("%s", err.text);
    roster->drains = xcalloc(roster->all.count, sizeof(json_t *));
    json_object_foreach (drains, key, drain) {
        AUTO(idset) struct idset ranks = {0};
        check(idset_decode(&ranks, key, &err), &err);
        idset_unite(&roster->drained, &ranks);
        IDSET_FOREACH (rank, &ranks)
            if ((size_t)rank < roster->all.count)
                roster->drains[rank] = drain;
    }
}

void roster_clear(struct roster *roster)
{
    rset_clear(&roster->all);
    idset_clear(&roster->online);
    idset_clear(&roster->excluded);
    idset_clear(&roster->drained);
    free(roster->drains);
    msg_unref(roster->response);
}
