#include "cmd/support/subinstance.h"

#include <sys/stat.h>

#include "common/base/install.h"
#include "common/format/config.h"

const struct flag subinstance_flags[] = {
    {'N', "nodes", "N", "Use N nodes; whole ones, without -n"},
    {'x', "exclusive", NULL, "With -N, take the whole nodes"},
    {'n', "nslots", "N", "Use N slots (default: one a node)"},
    {'c', "cores-per-slot", "N", "Put N cores in each slot (default: 1)"},
    {'g', "gpus-per-slot", "N", "Put N GPUs in each slot"},
    {FLAG_CONF, "conf", "VALUE", "Configure it: KEY=VALUE, file, TOML or JSON"},
    {FLAG_BROKER_OPTS, "broker-opts", "OPT,...", "Pass options to its brokers"},
    FLAG_LEFT_OUT(0, "dump",
                  "'flux jobs -a -R' lists a finished instance's jobs, and "
                  "--broker-opts=-Sstatedir=DIR keeps all of its state"),
    FLAG_LEFT_OUT(0, "resources-shape", "use -N, -n, -c and -g"),
    FLAG_LEFT_OUT(0, "resources-json", "use 'flux job submit'"),
    {0},
};

void subinstance_begin(struct request *request, const struct cli *cli)
{
    const struct flag *setopt = cli_flag(cli, "setopt");

    request_add(request, setopt, "per-resource.type=node");
    request_add(request, setopt, "mpi=none");
    /* An instance outlives the loss of a broker. */
    request_add(request, setopt, "exit-timeout=none");
}

static void check_size(const struct request *request)
{
    struct sizes sizes = {0};
    struct error err;

    check(request_sizes(request, JOBSPEC_NO_CC, &sizes, &err), &err);
    if (!sizes.ntasks && !sizes.nodes)
        die("the size is missing: give the number of nodes with -N, or of "
            "slots with -n");
    if (sizes.ntasks && sizes.nodes > sizes.ntasks)
        die("the node count (%d) must not be above the slot count (%d)",
            sizes.nodes, sizes.ntasks);
}

/* It is read here and now, so that a mistake shows at once, and the job does
 * not depend on our files.  NULL if there is no --conf. */
static json_t *read_config(const struct request *request)
{
    AUTO(config) struct config config = config_empty();
    AUTO(strv) struct strv updates = {0};
    struct error err;

    for (size_t i = 0; i < request->count; i++)
        if (request->given[i].flag->key == FLAG_CONF)
            strv_add(&updates, request->given[i].value);
    if (updates.count == 0)
        return NULL;
    check(config_read(&config, &(struct config_sources){NULL, updates}, &err),
          &err);
    return json_incref(config.values);
}

void subinstance_order(struct request *request, char *const *program,
                       struct order *order)
{
    AUTO(json) json_t *config = read_config(request);
    struct strv *argv = &request->argv;
    struct error err;

    check_size(request);
    /* By its path, since the job's PATH may lead to another Flux, or none. */
    strv_take(argv, install_path(INSTALL_BROKER));
    for (size_t i = 0; i < request->count; i++)
        if (request->given[i].flag->key == FLAG_BROKER_OPTS)
            strv_split(argv, request->given[i].value, ",");
    if (config)
        strv_add(argv, "-c{{tmpdir}}/conf.json");
    if (program[0] && *program[0] == '-')
        strv_add(argv, "--");
    strv_extend(argv, program);
    check(order_make(order, request, JOBSPEC_NO_CC, &err), &err);
    if (config)
        subinstance_add_file(order, "conf.json",
                             xpack("{s:i s:O}", "mode",
                                   S_IFREG | S_IRUSR | S_IWUSR, "data",
                                   config));
}

void subinstance_add_file(struct order *order, const char *name, json_t *file)
{
    AUTO(json) json_t *addition =
        xpack("{s:{s:{s:{s:o}}}}", "attributes", "system", "files", name, file);

    json_object_update_recursive(order->jobspec, addition);
}

void subinstance_check(struct cli *cli, const struct request *request)
{
    request_refuse_input_ranks(request, JOBSPEC_NO_CC);
    request_check_cwd(request, JOBSPEC_NO_CC, cli);
}
