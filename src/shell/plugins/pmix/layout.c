/* layout.c - where the tasks of a world are, and the job data that libpmix is
 * given from that.  Any of its shells answers the question "layout" with
 *
 *     name, brokers, shells (a task map), apps (a count each),
 *     nodes (a task map too, by pmi.clique), hosts (a name for each of those)
 *
 * so the worlds of a connect can be registered just as our own is. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "shell/plugins/pmix/server.h"

/* Names must differ, though brokers may share a host.  The first keeps its
 * true name. */
static char *name_node(const struct world *world, int index, int rank)
{
    const struct rset_node *nodes = world->shell->rset.nodes;
    const struct rset_node *node =
        &nodes[world->clique == CLIQUE_SINGLE ? 0 : index];
    const struct rset_node *twin = nodes;

    if (world->clique == CLIQUE_NONE)
        return xasprintf("task%d-%s", rank, node->host);
    while (!streq(twin->host, node->host))
        twin++;
    return twin == node ? xstrdup(node->host)
                        : xasprintf("rank%d-%s", node->rank, node->host);
}

char *layout_name_node(const struct world *world, int rank)
{
    return name_node(world, world->shell->index, rank);
}

static void describe_nodes(const struct world *world, struct taskmap *nodes,
                           json_t *hosts)
{
    const struct taskmap *shells = &world->shell->taskmap;
    int count = world->clique == CLIQUE_PERSHELL ? shells->nnodes
                : world->clique == CLIQUE_SINGLE ? 1
                                                 : shells->ntasks;

    while (nodes->ntasks < shells->ntasks)
        taskmap_append(nodes,
                       world->clique == CLIQUE_PERSHELL
                           ? taskmap_find_node(shells, nodes->ntasks)
                       : world->clique == CLIQUE_SINGLE ? 0
                                                        : nodes->ntasks,
                       1);
    for (int i = 0; i < count; i++) {
        AUTO(free) char *name = name_node(
            world,
            world->clique == CLIQUE_NONE ? taskmap_find_node(shells, i) : i, i);
        json_array_append_new(hosts, json_text(name));
    }
}

json_t *layout_describe(const struct world *world)
{
    const struct shell *shell = world->shell;
    const struct apps *apps = &shell->program->apps;
    AUTO(taskmap) struct taskmap nodes = {0};
    AUTO(idset) struct idset brokers = {0};
    json_t *hosts = json_array(), *counts = json_array();

    describe_nodes(world, &nodes, hosts);
    rset_get_ranks(&shell->rset, &brokers);
    for (size_t i = 0; i < MAX(apps->count, 1); i++)
        json_array_append_new(
            counts,
            json_integer(apps->count ? apps->items[i].count : nodes.ntasks));
    return xpack("{s:s s:o s:o s:o s:o s:o}", "name", shell->name, "brokers",
                 idset_to_json(&brokers), "shells",
                 taskmap_encode(&shell->taskmap), "apps", counts, "nodes",
                 taskmap_encode(&nodes), "hosts", hosts);
}

static int decode_map(struct taskmap *map, const json_t *layout,
                      const char *key, struct error *err)
{
    AUTO(free) char *text = json_print(json_object_get(layout, key));
    return taskmap_decode(map, text, err);
}

/* Job data */

static void add_regex(struct infos *infos, const char *key, const char *text,
                      __typeof__(PMIx_generate_regex) *generate)
{
    AUTO(free) char *regex = NULL;

    if (generate(text, &regex) == PMIX_SUCCESS)
        infos_add(infos, key, regex, PMIX_REGEX);
}

/* From these two, libpmix works out all that concerns a node. */
static void add_maps(struct infos *infos, const struct taskmap *nodes,
                     const json_t *hosts)
{
    AUTO(free) struct buffer *lists = xcalloc(nodes->nnodes, sizeof(*lists));
    AUTO(buffer) struct buffer names = {0}, tasks = {0};
    int rank = 0;

    for (const struct taskmap_run *run = nodes->runs; rank < nodes->ntasks;
         run++)
        for (int i = 0; i < run->count; i++)
            buffer_printf(&lists[run->node], ",%d", rank++);
    for (int i = 0; i < nodes->nnodes; i++) {
        buffer_printf(&names, ",%s",
                      json_string_value(json_array_get(hosts, i)));
        buffer_printf(&tasks, ";%s", buffer_string(&lists[i]) + 1);
        buffer_clear(&lists[i]);
    }
    add_regex(infos, PMIX_NODE_MAP, buffer_string(&names) + 1,
              libpmix.generate_regex);
    add_regex(infos, PMIX_PROC_MAP, buffer_string(&tasks) + 1,
              libpmix.generate_ppn);
}

/* Clients differ on whether they ask for this of the job or of themselves. */
static void add_parent(struct infos *infos)
{
    const struct world *world = server.world;
    pmix_proc_t parent = {.rank = world->parent_task};

    if (!world->parent)
        return;
    snprintf(parent.nspace, sizeof(parent.nspace), "%s", world->parent);
    infos_add(infos, PMIX_SPAWNED, &(bool){true}, PMIX_BOOL);
    infos_add(infos, PMIX_PARENT_ID, &parent, PMIX_PROC);
}

/* As PRRTE writes them: "0-1" and "SK0:L30:L20-1:L10-1:CR0-1:HT0-1:NM0".  Only
 * this node's tasks have a use for each other's. */
static void add_binding(struct infos *infos, int rank)
{
    static const struct {
        enum level level;
        const char *prefix;
    } parts[] = {{LEVEL_PACKAGE, "SK"}, {LEVEL_L3CACHE, "L3"},
                 {LEVEL_L2CACHE, "L2"}, {LEVEL_L1CACHE, "L1"},
                 {LEVEL_CORE, "CR"},    {LEVEL_HWTHREAD, "HT"},
                 {LEVEL_NUMA, "NM"}};
    const struct shell *shell = server.world->shell;
    const struct placement *placement = &shell->arrangement.placement;
    AUTO(buffer) struct buffer locality = {0};
    AUTO(idset) struct idset cpus = {0};

    if (placement->ntasks == 0 || placement->tasks[rank].count == 0 ||
        !shell_find_task(shell, rank))
        return;
    const struct hardware *hardware =
        placement_hardware(placement, placement->tasks[rank].host);
    const struct idset threads = placement_threads(placement, rank);
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        AUTO(idset) struct idset objects = {0};
        hardware_find_objects(hardware, parts[i].level, &threads, &objects);
        AUTO(free) char *list = idset_encode(&objects);
        if (*list)
            buffer_printf(&locality, "%s%s%s", locality.size ? ":" : "",
                          parts[i].prefix, list);
    }
    hardware_to_kernel(hardware, &threads, &cpus);
    AUTO(free) char *cpuset = idset_encode(&cpus);
    infos_add(infos, PMIX_CPUSET, cpuset, PMIX_STRING);
    infos_add(infos, PMIX_LOCALITY_STRING, buffer_string(&locality),
              PMIX_STRING);
}

static void add_apps(struct infos *infos, const struct taskmap *nodes,
                     const json_t *counts, bool own)
{
    AUTO(free) uint16_t *local_ranks =
        xcalloc(nodes->nnodes, sizeof(*local_ranks));
    pmix_rank_t rank = 0;

    infos_add_u32(infos, PMIX_JOB_NUM_APPS, json_array_size(counts));
    for (uint32_t index = 0; index < json_array_size(counts); index++) {
        uint32_t count = json_integer_value(json_array_get(counts, index));
        struct infos *app = infos_create();

        infos_add_u32(app, PMIX_APPNUM, index);
        infos_add_u32(app, PMIX_APP_SIZE, count);
        infos_add(app, PMIX_APPLDR, &rank, PMIX_PROC_RANK);
        infos_nest(infos, PMIX_APP_INFO_ARRAY, app);
        for (pmix_rank_t in_app = 0; in_app < count; in_app++, rank++) {
            int node = taskmap_find_node(nodes, (int)rank);
            struct infos *task = infos_create();

            infos_add(task, PMIX_RANK, &rank, PMIX_PROC_RANK);
            infos_add(task, PMIX_GLOBAL_RANK, &rank, PMIX_PROC_RANK);
            infos_add(task, PMIX_APP_RANK, &in_app, PMIX_PROC_RANK);
            infos_add_u32(task, PMIX_APPNUM, index);
            infos_add_u32(task, PMIX_NODEID, node);
            infos_add(task, PMIX_LOCAL_RANK, &local_ranks[node], PMIX_UINT16);
            infos_add(task, PMIX_NODE_RANK, &local_ranks[node], PMIX_UINT16);
            local_ranks[node]++;
            if (own) {
                add_parent(task);
                add_binding(task, (int)rank);
            }
            infos_nest(infos, PMIX_PROC_DATA, task);
        }
    }
}

static void add_own_data(struct infos *infos, const struct shell *shell)
{
    AUTO(free) char *folder = node_job_dir(shell->node, shell->key);

    infos_add(infos, PMIX_JOBID, JOBID(shell->key.id), PMIX_STRING);
    infos_add(infos, PMIX_TMPDIR, folder, PMIX_STRING);
    infos_add(infos, PMIX_NSDIR, folder, PMIX_STRING);
    infos_add(infos, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    add_parent(infos);
}

static void on_registered(pmix_status_t status, void *array)
{
    libpmix.Data_array_destruct(array);
    free(array);
}

static int hand_over(const struct layout *layout, json_t *json,
                     struct error *err)
{
    const struct shell *shell = server.world->shell;
    bool own = streq(layout->name, shell->name);
    AUTO(taskmap) struct taskmap nodes = {0};
    pmix_nspace_t nspace = "";

    if (decode_map(&nodes, json, "nodes", err) < 0)
        return -1;
    struct infos *infos = infos_create();
    infos_add_u32(infos, PMIX_JOB_SIZE, nodes.ntasks);
    infos_add_u32(infos, PMIX_UNIV_SIZE, nodes.ntasks);
    add_maps(infos, &nodes, json_object_get(json, "hosts"));
    add_apps(infos, &nodes, json_object_get(json, "apps"), own);
    if (own)
        add_own_data(infos, shell);

    pmix_data_array_t *array = xmalloc(sizeof(*array));
    *array = infos_finish(infos);
    snprintf(nspace, sizeof(nspace), "%s", layout->name);
    pmix_status_t status = libpmix.server_register_nspace(
        nspace, own ? shell->ntasks : 0, array->array, array->size,
        own ? NULL : on_registered, array);
    if (own || status != PMIX_SUCCESS)
        on_registered(status, array);
    return library_check(status, "PMIx_server_register_nspace", err);
}

struct layout *layout_find(const char *name)
{
    struct layout *layout;
    HASH_FIND_STR(server.layouts, name, layout);
    return layout;
}

int layout_register(json_t *json, struct error *err)
{
    const char *name, *brokers;

    if (json_take_apart(json, "layout", err, "{s:s s:s}", "name", &name,
                        "brokers", &brokers) < 0)
        return -1;
    if (layout_find(name))
        return 0;
    struct layout *layout = xmalloc(sizeof(*layout));
    *layout = (struct layout){xstrdup(name)};
    HASH_ADD_STR(server.layouts, name, layout);
    if (idset_decode(&layout->brokers, brokers, err) < 0 ||
        decode_map(&layout->shells, json, "shells", err) < 0)
        return -1;
    return hand_over(layout, json, err);
}

int layout_find_broker(const struct layout *layout, int rank)
{
    int index = taskmap_find_node(&layout->shells, rank);

    IDSET_FOREACH (broker, &layout->brokers)
        if (index-- == 0)
            return broker;
    return -1;
}

struct lesson {
    pmix_nspace_t name;
    void (*callback)(void *arg, int errnum);
    void *arg;
};

static void on_described(void *context, struct msg *response)
{
    const struct lesson *lesson = context;
    struct error err;
    bool failed = msg_check(response, &err) < 0 ||
                  layout_register(msg_json(response), &err) < 0;

    /* A name from another instance may lead to one of our own jobs. */
    lesson->callback(lesson->arg, failed                      ? err.code
                                  : layout_find(lesson->name) ? 0
                                                              : ENOENT);
}

void layout_learn(const char *name, void (*callback)(void *arg, int errnum),
                  void *arg)
{
    struct lesson lesson = {.callback = callback, .arg = arg};
    struct exec_key key;
    int broker;

    snprintf(lesson.name, sizeof(lesson.name), "%s", name);
    if (layout_find(name))
        callback(arg, 0);
    else if (exec_name_decode(name, &key, &broker, NULL) < 0)
        callback(arg, ENOENT);
    else
        world_call(server.world, exec_question(broker, key, "layout", NULL),
                   on_described, &lesson, sizeof(lesson));
}
