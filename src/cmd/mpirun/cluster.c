#include "cmd/mpirun/cluster.h"

#include <sys/utsname.h>

#include "cmd/mpirun/hosts.h"
#include "cmd/support/address.h"
#include "cmd/support/nodes.h"
#include "cmd/support/site.h"
#include "common/base/alloc.h"

void cluster_clear(struct cluster *cluster)
{
    arrangement_clear(&cluster->survey);
    rset_clear(&cluster->nodes);
    json_decref(cluster->by_key);
}

/* The first node to claim a name keeps it. */
static void add_name(struct cluster *cluster, const char *name, size_t node)
{
    AUTO(free) char *key = host_key(name);

    if (!cluster->by_key)
        cluster->by_key = json_object();
    if (!json_object_get(cluster->by_key, key))
        json_object_set_new(cluster->by_key, key,
                            json_integer((json_int_t)node));
}

static char *without_domain(const char *name)
{
    return xstrndup(name, address_is(name) ? strlen(name) : strcspn(name, "."));
}

static void add_own_names(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->nodes.count; i++)
        add_name(cluster, cluster->nodes.nodes[i].host, i);
    for (size_t i = 0; i < cluster->nodes.count; i++) {
        AUTO(free) char *name = without_domain(cluster->nodes.nodes[i].host);
        add_name(cluster, name, i);
    }
}

int cluster_imagine(struct cluster *cluster, const struct strv *names,
                    const char *topology, struct error *err)
{
    AUTO(json) json_t *json = graph_describe(topology, err);
    AUTO(graph) struct graph *graph = json ? graph_decode(json, err) : NULL;
    AUTO(idset) struct idset cores = {0}, gpus = {0}, ranks = {0};
    struct utsname system;

    if (!graph)
        return topology ? fail(err, "--topology: %s", err->text) : -1;
    if (topology)
        idset_add_range(&cores, 0, (int)graph->ncores - 1);
    else if (graph_find_usable(graph, &cores, &gpus, err) < 0)
        return -1;
    uname(&system);
    for (size_t i = 0; i == 0 || i < names->count; i++) {
        const char *name =
            names->count ? host_without_user(names->items[i]) : system.nodename;
        idset_assign(&rset_add(&cluster->nodes, (int)i, name)->cores, &cores);
    }
    add_own_names(cluster);
    rset_get_ranks(&cluster->nodes, &ranks);
    AUTO(json) json_t *R = xpack("{s:{s:[{s:o s:O}]}}", "scheduling", "graphs",
                                 "ranks", idset_to_json(&ranks), "graph", json);
    return arrangement_survey(&cluster->survey, &cluster->nodes, R, err);
}

/* Only an allocation has graphs, so this asks what a job would get on all
 * the nodes that it could have. */
static struct msg *preview_all(struct cli *cli, struct error *err)
{
    AUTO(json) json_t *config = site_config(cli);
    const char *queue = json_string_value(
        json_path_get(config, "policy.jobspec.defaults.system.queue"));
    AUTO(nodes) struct nodes nodes = {0};
    AUTO(idset) struct idset allowed = {0}, ranks = {0};

    nodes_load(&nodes, cli);
    site_queue_ranks(config, queue ?: "", &nodes.all, &allowed);
    for (size_t i = 0; i < nodes.all.count; i++) {
        const struct rset_node *node = &nodes.all.nodes[i];
        if (idset_has(&allowed, node->rank) && !idset_empty(&node->cores) &&
            !rset_find(&nodes.down, node->rank))
            idset_add(&ranks, node->rank);
    }
    if (idset_empty(&ranks))
        return fail_null(err, "none of the %s's nodes is up",
                         queue ? "default queue" : "instance");
    struct demand demand = {idset_count(&ranks), 1, 1, .exclusive = true};
    return client_call(
        cli_client(cli),
        msg_request(0, "sched.preview",
                    xpack("{s:o s:{s:[o]}}", "demand", demand_encode(&demand),
                          "constraint", "ranks", idset_to_json(&ranks))),
        err);
}

static void name_rank(struct cluster *cluster, const char *name, int rank)
{
    const struct rset_node *node = rset_find(&cluster->nodes, rank);

    if (node)
        add_name(cluster, name, node - cluster->nodes.nodes);
}

int cluster_survey(struct cluster *cluster, struct cli *cli,
                   const struct strv *names, struct error *err)
{
    AUTO(msg) struct msg *response = preview_all(cli, err);
    AUTO(free) char *own_rank = cli_attr(cli, "rank");
    json_t *R;

    if (!response || msg_unpack(response, err, "{s:o}", "R", &R) < 0 ||
        rset_decode(&cluster->nodes, R, err) < 0)
        return -1;
    for (size_t rank = 0; rank < names->count; rank++)
        name_rank(cluster, names->items[rank], (int)rank);
    name_rank(cluster, "localhost", (int)strtol(own_rank, NULL, 10));
    add_own_names(cluster);
    return arrangement_survey(&cluster->survey, &cluster->nodes, R, err);
}

static json_t *look_up(const struct cluster *cluster, const char *name)
{
    AUTO(free) char *key = host_key(name);
    AUTO(free) char *brief = without_domain(key);

    return json_object_get(cluster->by_key, key)
               ?: json_object_get(cluster->by_key, brief);
}

int cluster_find(const struct cluster *cluster, const char *name,
                 struct error *err)
{
    json_t *found = look_up(cluster, name);
    AUTO(free) char *known_as =
        found ? NULL : address_name(host_without_user(name));

    if (known_as)
        found = look_up(cluster, known_as);
    if (found)
        return (int)json_integer_value(found);
    AUTO(free) char *hosts = rset_hostlist(&cluster->nodes);
    return fail(err, "%s is not one of the hosts that can be used here: %s",
                name, hosts);
}

bool cluster_is_uniform(const struct cluster *cluster)
{
    const struct rset_node *nodes = cluster->nodes.nodes;
    const struct host *hosts = cluster->survey.hosts;

    for (size_t i = 1; i < cluster->nodes.count; i++)
        if (!idset_equal(&nodes[i].cores, &nodes[0].cores) ||
            !idset_equal(&nodes[i].gpus, &nodes[0].gpus) ||
            hosts[i].graph != hosts[0].graph)
            return false;
    return true;
}
