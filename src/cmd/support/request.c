#include "cmd/support/request.h"

#include <math.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/format/duration.h"
#include "common/topology/mapper.h"

const struct flag request_flags[] = {
    {'N', "nodes", "N", "Use N nodes; whole ones, unless -n is given"},
    {'n', "ntasks", "N", "Run N tasks (default: 1, or one a node)"},
    {'c', "cores-per-task", "N", "Give each task N cores (default: 1)"},
    {'g', "gpus-per-task", "N", "Give each task N GPUs"},
    {'x', "exclusive", NULL, "With -N, take the whole nodes"},
    {'t', "time-limit", "LIMIT", "In minutes, or like 30s or 1.5h"},
    {'o', "setopt", "KEY[=VALUE]", "Set an option of the job shell"},
    {FLAG_CWD, "cwd", "DIR", "Run in this directory"},
    {FLAG_TASKMAP, "taskmap", "SCHEME",
     "block, cyclic[:N], manual:MAP, hostfile:FILE"},
    {FLAG_JOB_NAME, "job-name", "NAME", "Name the job"},
    {'l', "label-io", NULL, "Start each line of output with its task's rank"},
    {FLAG_WAIT_EVENT, "wait-event", "NAME",
     "Return when the job has this event"},
    {FLAG_QUIET, "quiet", NULL, "Do not print job ids"},
    {FLAG_DRY_RUN, "dry-run", NULL, "Print the jobspec, and submit nothing"},
    {0},
};

/* What the options come to, for one copy. */
struct plan {
    struct demand demand;
    int ntasks;
    char *cwd;
    json_t *system; /* to add to attributes.system */
};

void request_clear(struct request *request)
{
    free(request->given);
}

void request_add(struct request *request, const struct cli *cli)
{
    int key = cli->flag->key;

    request->label = request->label || key == 'l';
    request->quiet = request->quiet || key == FLAG_QUIET;
    request->dry_run = request->dry_run || key == FLAG_DRY_RUN;
    if (key == FLAG_WAIT_EVENT)
        request->wait_event = cli->value;
    request->given =
        xgrow(request->given, request->count, sizeof(*request->given));
    request->given[request->count++] = (struct given){cli->flag, cli->value};
}

bool request_varies(const struct request *request)
{
    for (size_t i = 0; i < request->count; i++)
        if (request->given[i].value && strstr(request->given[i].value, "{cc}"))
            return true;
    return false;
}

static int read_count(const char *text, int least, int *count,
                      struct error *err)
{
    int64_t value;

    if (text_to_int(text, least, JOBSPEC_MAX_COUNT, &value, err) < 0)
        return -1;
    *count = (int)value;
    return 0;
}

static int read_time_limit(const char *text, double *seconds, struct error *err)
{
    if (duration_decode_in(text, 60, seconds, err) < 0)
        return -1;
    if (isinf(*seconds))
        *seconds = 0;
    return 0;
}

static int check_utf8(const char *text, struct error *err)
{
    return text_is_utf8(text, strlen(text))
               ? 0
               : fail(err, "'%s' is not UTF-8", text);
}

/* The option pmi has both a value and keys.  With both, the value becomes
 * pmi.protocols.  Returns the path to set. */
static const char *make_room_in_pmi(json_t *system, const char *path)
{
    static const char pmi[] = "shell.options.pmi";
    json_t *old = json_path_get(system, pmi);

    if (streq(path, pmi) && json_is_object(old))
        return "shell.options.pmi.protocols";
    if (text_after(path, "shell.options.pmi.") && old && !json_is_object(old))
        json_path_set(system, pmi, xpack("{s:O}", "protocols", old), NULL);
    return path;
}

/* A value that is JSON is taken as that, and any other as a string. */
static int set_option(struct plan *plan, const char *text, struct error *err)
{
    int size = (int)strcspn(text, "=");
    const char *value = text[size] ? text + size + 1 : "1";
    AUTO(free) char *path = xasprintf("shell.options.%.*s", size, text);

    if (check_utf8(text, err) < 0)
        return -1;
    json_t *json = json_loads(value, JSON_DECODE_ANY, NULL);
    return json_path_set(plan->system, make_room_in_pmi(plan->system, path),
                         json ? json : json_string(value), err);
}

static int set_taskmap(struct plan *plan, const char *text, struct error *err)
{
    AUTO(mapping) struct mapping mapping = {0};
    AUTO(free) char *scheme = xstrndup(text, strcspn(text, ":"));
    const char *value = text[strlen(scheme)] ? text + strlen(scheme) + 1 : "";

    if (mapping_decode(&mapping, scheme, value, err) < 0)
        return -1;
    /* The shells read the file too, and from the job's directory. */
    AUTO(free) char *path =
        mapping.scheme == MAP_HOSTS ? realpath(value, NULL) : NULL;
    if (check_utf8(value = path ? path : value, err) < 0)
        return -1;
    return json_path_set(plan->system, "shell.options.taskmap",
                         xpack("{s:s s:s}", "scheme", scheme, "value", value),
                         err);
}

static int apply(struct plan *plan, int key, const char *value,
                 struct error *err)
{
    switch (key) {
    case 'N':
        return read_count(value, 1, &plan->demand.nodes, err);
    case 'n':
        return read_count(value, 1, &plan->ntasks, err);
    case 'c':
        return read_count(value, 1, &plan->demand.cores, err);
    case 'g':
        return read_count(value, 0, &plan->demand.gpus, err);
    case 'x':
        plan->demand.exclusive = true;
        return 0;
    case 't':
        return read_time_limit(value, &plan->demand.duration, err);
    case 'o':
        return set_option(plan, value, err);
    case FLAG_TASKMAP:
        return set_taskmap(plan, value, err);
    case FLAG_JOB_NAME:
        return json_path_set(plan->system, "job.name", json_text(value), err);
    case FLAG_CWD:
        free(plan->cwd);
        plan->cwd = xstrdup(value);
        return 0;
    default:
        return 0;
    }
}

static void size_slots(struct plan *plan)
{
    struct demand *demand = &plan->demand;

    if (demand->exclusive && !demand->nodes)
        die("--exclusive needs --nodes");
    if (!plan->ntasks) {
        plan->ntasks = demand->nodes ? demand->nodes : 1;
        demand->exclusive = demand->nodes > 0;
    }
    if (demand->nodes > plan->ntasks)
        die("the node count (%d) must not be above the task count (%d)",
            demand->nodes, plan->ntasks);
    demand->slots = demand->nodes
                        ? (plan->ntasks + demand->nodes - 1) / demand->nodes
                        : plan->ntasks;
}

/* A directory that is missing here may be on the job's nodes, unless this is
 * the only host.  If so, say so now, and not when the job has had its turn. */
static void check_cwd(struct cli *cli, const char *cwd)
{
    AUTO(free) char *inside = xasprintf("%s/.", cwd);
    AUTO(taskmap) struct taskmap hosts = {0};

    if (access(inside, X_OK) == 0)
        return;
    int reason = errno;
    AUTO(free) char *mapping = cli_attr(cli, "broker.mapping");
    if (taskmap_decode(&hosts, mapping, NULL) == 0 && hosts.nnodes == 1)
        die("cannot enter the working directory %s: %s", cwd, strerror(reason));
}

json_t *request_jobspec(const struct request *request, struct cli *cli, int cc)
{
    AUTO(invocation) struct invocation invocation = {0};
    struct plan plan = {.demand = {.cores = 1}, .system = json_object()};
    struct error err;

    for (size_t i = 0; i < request->count; i++) {
        const struct given *given = &request->given[i];
        AUTO(free) char *value =
            jobspec_expand_cc(given->value ? given->value : "", cc);
        if (apply(&plan, given->flag->key, value, &err) < 0)
            die("--%s: %s", given->flag->name, err.text);
    }
    size_slots(&plan);
    check(invocation_set_cwd(&invocation, plan.cwd, &err), &err);
    if (plan.cwd && !request->dry_run)
        check_cwd(cli, invocation.cwd);
    free(plan.cwd);
    strv_extend(&invocation.argv, cli->argv);
    env_load_user(&invocation.env);

    json_t *jobspec = jobspec_encode(&plan.demand, plan.ntasks, &invocation);
    json_object_update_new(json_path_get(jobspec, "attributes.system"),
                           plan.system);
    return jobspec;
}

json_t *request_submit(const struct request *request, struct cli *cli,
                       json_t *jobspec, const char *copies, struct error *err)
{
    json_t *ids, *json = xpack("{s:o s:s* s:b}", "jobspec", jobspec, "cc",
                               copies, "watch", request->watch);
    AUTO(msg) struct msg *response =
        client_call(cli_client(cli),
                    msg_request(RANK_ANY, "job-ingest.ensemble", json), err);

    if (!response || msg_unpack(response, err, "{s:o}", "ids", &ids) < 0)
        return NULL;
    return json_incref(ids);
}

void request_print(json_t *jobspec, int cc)
{
    AUTO(json) json_t *own = jobspec_for_cc(jobspec, cc);
    AUTO(free) char *text = json_print(own);

    puts(text);
}
