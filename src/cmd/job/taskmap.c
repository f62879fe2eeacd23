#include "cmd/job/job.h"
#include "cmd/support/await.h"
#include "cmd/support/one_job.h"
#include "common/format/jobid.h"
#include "common/topology/arrangement.h"

enum {
    FLAG_TASKIDS = FLAG_LONG_ONLY,
    FLAG_NTASKS,
    FLAG_NODEID,
    FLAG_HOSTNAME,
    FLAG_TO
};

static json_t *look_up(struct cli *cli, json_int_t id, const char *key)
{
    AUTO(free) char *text = job_look_up(cli, id, key);
    return json_loads(text, 0, NULL);
}

/* The mapper gives us the answer that it gave the job's shells. */
static void map_job(struct cli *cli, json_int_t id, struct taskmap *map,
                    struct rset *rset)
{
    AUTO(arrangement) struct arrangement arrangement = {0};
    struct jobspec jobspec;
    struct error err;
    AUTO(msg) struct msg *started =
        client_call(cli_client(cli), await_request(id, "start"), &err);

    if (!started)
        die("%s", err.text);
    if (!json_is_true(json_object_get(msg_json(started), "reached")))
        die("%s has no task map: its tasks never started", JOBID(id));
    AUTO(json) json_t *spec = look_up(cli, id, "jobspec"),
                      *R = look_up(cli, id, "R");
    check(jobspec_decode(&jobspec, spec, &err), &err);
    if (rset_decode(rset, R, &err) < 0 ||
        arrangement_make(&arrangement, map, &jobspec, rset, R, &err) < 0)
        die("%s", err.text);
}

static void print_tasks(const struct taskmap *map, int node, bool count)
{
    AUTO(idset) struct idset tasks = {0};

    taskmap_get_tasks(map, node, &tasks);
    AUTO(free) char *text = idset_encode(&tasks);
    if (count)
        printf("%d", idset_count(&tasks));
    else
        fputs(text, stdout);
}

static const char *host_of(const struct rset *rset, int node)
{
    if (rset->count == 0)
        die("only a job has hosts, so give a job id");
    return rset->nodes[node].host;
}

static void print_as(const char *form, const struct taskmap *map,
                     const struct rset *rset)
{
    if (streq(form, "pmi")) {
        AUTO(free) char *text = taskmap_encode_pmi(map);
        puts(text);
    } else if (streq(form, "raw")) {
        for (int node = 0; node < map->nnodes; node++) {
            fputs(node ? ";" : "", stdout);
            print_tasks(map, node, false);
        }
        putchar('\n');
    } else if (streq(form, "hosts")) {
        for (int node = 0; node < map->nnodes; node++) {
            printf("%s: ", host_of(rset, node));
            print_tasks(map, node, false);
            putchar('\n');
        }
    } else {
        for (int task = 0; task < map->ntasks; task++)
            printf("%d: %d\n", task, taskmap_find_node(map, task));
    }
}

static void print_about(int key, int number, const struct taskmap *map,
                        const struct rset *rset)
{
    bool of_node = key == FLAG_TASKIDS || key == FLAG_NTASKS;
    const char *noun = of_node ? "node" : "task";
    int count = of_node ? map->nnodes : map->ntasks;

    if (number >= count)
        die("there is no %s %d: the map has %d %s%s", noun, number, count, noun,
            plural(count));
    if (of_node)
        print_tasks(map, number, key == FLAG_NTASKS);
    else if (key == FLAG_NODEID)
        printf("%d", taskmap_find_node(map, number));
    else
        fputs(host_of(rset, taskmap_find_node(map, number)), stdout);
    putchar('\n');
}

static const char *read_form(const char *form)
{
    if (!streq(form, "raw") && !streq(form, "pmi") &&
        !streq(form, "multiline") && !streq(form, "hosts"))
        die("--to: '%s' is not raw, pmi, multiline or hosts", form);
    return form;
}

static int run(struct cli *cli)
{
    AUTO(taskmap) struct taskmap map = {0};
    AUTO(rset) struct rset rset = {0};
    const char *form = NULL;
    int asked = 0, number = 0;
    struct error err;
    uint64_t id;

    for (int key; (key = cli_next(cli)); asked = key) {
        if (asked)
            die("give only one option");
        if (key == FLAG_TO)
            form = read_form(cli->value);
        else
            number = cli_int(cli, 0, INT32_MAX);
    }
    cli_expect(cli, 1, 1);
    if (jobid_decode(cli->argv[0], &id, NULL) == 0 && id != 0)
        map_job(cli, (json_int_t)id, &map, &rset);
    else
        check(taskmap_decode(&map, cli->argv[0], &err), &err);

    if (form) {
        print_as(form, &map, &rset);
    } else if (asked) {
        print_about(asked, number, &map, &rset);
    } else {
        AUTO(json) json_t *json = taskmap_encode(&map);
        AUTO(free) char *text = json_print(json);
        puts(text);
    }
    return 0;
}

static const struct flag flags[] = {
    {FLAG_TASKIDS, "taskids", "NODE", "The tasks on this node of the job"},
    {FLAG_NTASKS, "ntasks", "NODE", "How many there are"},
    {FLAG_NODEID, "nodeid", "TASK", "The node of this task"},
    {FLAG_HOSTNAME, "hostname", "TASK", "Its host"},
    {FLAG_TO, "to", "FORM", "All of it: raw, pmi, multiline or hosts"},
    {0},
};

const struct command job_taskmap_command = {
    "taskmap",
    "JOBID | TASKMAP",
    "Print which node each task of a job runs on",
    {flags},
    .run = run};
