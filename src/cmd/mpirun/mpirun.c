/* flux mpirun - runs the command line of another launcher.
 *
 *     line.h      reads it
 *     hosts.h     finds the hosts and slots that it names
 *     instance.h  starts an instance on them if there is none, or slurm.h does
 *     cluster.h   learns what the nodes are like
 *     layout.h    places the tasks on them
 *     claim.h     turns that into a request to the scheduler
 *     job.h       runs it */
#include "cmd/mpirun/instance.h"
#include "cmd/mpirun/job.h"
#include "cmd/mpirun/slurm.h"
#include "common/base/env.h"

/* What a line comes to, before any node is known. */
struct wish {
    struct line line;
    json_t *policy;
    struct hostfile allocation; /* Slurm's */
    struct groups groups;
    struct strv names; /* of all the hosts that it lists */
};

static void auto_wish(struct wish *wish)
{
    line_clear(&wish->line);
    json_decref(wish->policy);
    hostfile_clear(&wish->allocation);
    groups_clear(&wish->groups);
    strv_clear(&wish->names);
}

static bool only_shows(const struct line *line)
{
    return request_value(&line->placing, FLAG_DO_NOT_LAUNCH) != NULL;
}

/* Each of these returns the exit code, or -1. */

static int carry_out(struct cli *cli, const struct wish *wish,
                     const struct cluster *cluster, struct error *err)
{
    AUTO(layout) struct layout layout = {0};

    if (layout_make(&layout, &wish->line, &wish->groups, cluster, wish->policy,
                    err) < 0)
        return -1;
    if (only_shows(&wish->line)) {
        placing_print(&wish->line.placing, &layout.placement);
        return 0;
    }
    AUTO(claim) struct claim claim = claim_make(&layout, cluster, wish->policy);
    return job_run(cli, &wish->line, &layout, &claim, err);
}

static int simulate(struct cli *cli, const struct wish *wish, struct error *err)
{
    AUTO(cluster) struct cluster cluster = {0};

    if (cluster_imagine(&cluster, &wish->names, wish->line.topology, err) < 0)
        return -1;
    return carry_out(cli, wish, &cluster, err);
}

/* names, by rank, are those of an instance that was started for this run. */
static int use_instance(struct cli *cli, const struct wish *wish,
                        const struct strv *names, struct error *err)
{
    AUTO(cluster) struct cluster cluster = {.is_ours = names->count > 0};

    if (cluster_survey(&cluster, cli, names, err) < 0)
        return -1;
    return carry_out(cli, wish, &cluster, err);
}

static int use_enclosing(struct cli *cli, const struct wish *wish,
                         struct error *err)
{
    AUTO(strv) struct strv names = {0};

    for (size_t i = 0; i < wish->allocation.count; i++)
        strv_add(&names, wish->allocation.entries[i].name);
    return use_instance(cli, wish, &names, err);
}

static int use_own(struct cli *cli, const struct wish *wish, struct error *err)
{
    struct instance instance = {0};

    instance_start(&instance, &wish->line, &wish->names);
    int code = use_instance(cli, wish, &instance.hosts, err);
    client_destroy(STEAL(cli->client));
    instance_stop(&instance);
    return code;
}

static int run(struct cli *cli)
{
    AUTO(wish) struct wish wish = {0};
    const struct line *line = &wish.line;
    bool under_flux = getenv_or("FLUX_URI", NULL);
    /* A task holds cores of its instance, so a job there might never start. */
    bool inside = under_flux && !getenv("FLUX_JOB_ID");
    struct error err;

    line_read(&wish.line, cli);
    if (slurm_encloses_us() && !under_flux && !line->wants_ssh &&
        !only_shows(line))
        slurm_become_instance(cli->argv + 1);
    wish.policy = line_policy(&wish.line);
    if (line->slurm_nodes || (!under_flux && !line->topology))
        slurm_read_hosts(&wish.allocation, line);
    groups_read(&wish.groups, line, &wish.allocation, wish.policy);
    groups_list_hosts(&wish.groups, &wish.names);

    int code = line->topology     ? simulate(cli, &wish, &err)
               : inside           ? use_enclosing(cli, &wish, &err)
               : only_shows(line) ? simulate(cli, &wish, &err)
                                  : use_own(cli, &wish, &err);
    check(code, &err);
    return code;
}

const struct command mpirun_command = {
    "mpirun",
    "PROGRAM [ARGS...] [: [OPTIONS] PROGRAM [ARGS...]]...",
    "Run an mpirun command line, with or without an instance",
    {mpirun_flags, placing_flags},
    .wraps = true,
    .run = run};
