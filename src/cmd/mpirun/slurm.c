#include "cmd/mpirun/slurm.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/format/hostlist.h"

/* Programs read these, and no MPI takes them for a sign of srun. */
#define JOB_VARIABLES                                                          \
    "SLURM_@(JOBID|JOB_@(ID|NAME|ACCOUNT|PARTITION|QOS|USER|NUM_NODES)|"       \
    "ARRAY_*|SUBMIT_*|CLUSTER_NAME|CPUS_PER_TASK|RESTART_COUNT|TMPDIR)"
/* srun would take these for options. */
#define SRUN_VARIABLES "@(SLURM|SRUN)_!(CONF|CONF_SERVER)"

/* A task has only its own CPUs.  The shell of `srun --pty` or of salloc is a
 * task too, but stands for the whole job. */
static bool is_task(void)
{
    return getenv("SLURM_STEP_NUM_TASKS") && !getenv("SLURM_PTY_PORT");
}

static const char *allocated(const char *name)
{
    return is_task() ? "" : getenv(name) ?: "";
}

/* Adds the NAME=VALUE of each variable whose name matches. */
static void find_variables(struct strv *entries, const char *pattern)
{
    for (char **entry = environ; *entry; entry++) {
        AUTO(free) char *name = xstrndup(*entry, strcspn(*entry, "="));
        if (fnmatch(pattern, name, FNM_EXTMATCH) == 0)
            strv_add(entries, *entry);
    }
}

static void add_srun(struct strv *argv, size_t nnodes)
{
    strv_split(argv,
               "srun --job-name=flux-mpirun --mpi=pmi2 --ntasks-per-node=1 "
               "--overlap --whole --cpu-bind=none --mem=0 --export=ALL "
               "--input=0 --disable-status --quiet",
               " ");
    strv_take(argv, xasprintf("--jobid=%s", getenv("SLURM_JOB_ID")));
    strv_take(argv, xasprintf("--nodes=%zu", nnodes));
    strv_take(argv, xasprintf("--ntasks=%zu", nnodes));
}

static void forget_srun_variables(void)
{
    AUTO(strv) struct strv entries = {0};

    find_variables(&entries, SRUN_VARIABLES);
    for (size_t i = 0; i < entries.count; i++) {
        *strchrnul(entries.items[i], '=') = '\0';
        unsetenv(entries.items[i]);
    }
}

static void read_nodes(struct strv *names, const char *list)
{
    struct error err;

    if (hostlist_decode(names, list, &err) < 0)
        die("SLURM_JOB_NODELIST: %s", err.text);
}

void slurm_become_instance(char *const *arguments)
{
    const char *nodes = allocated("SLURM_JOB_NODELIST");
    AUTO(free) char *flux = install_path(INSTALL_FLUX);
    AUTO(strv) struct strv argv = {0}, names = {0}, kept = {0};

    read_nodes(&names, nodes);
    bool in_script = getenv("SLURMD_NODENAME") && !getenv("SLURM_STEP_ID");
    bool needs_srun = names.count > (in_script ? 1 : 0);
    if (needs_srun)
        add_srun(&argv, names.count);
    strv_extend(&argv, (char *[]){flux, "start", flux, "mpirun",
                                  "--slurm-allocation", NULL});
    strv_add(&argv, nodes);
    strv_add(&argv, allocated("SLURM_TASKS_PER_NODE"));
    find_variables(&kept, JOB_VARIABLES);
    for (size_t i = 0; i < kept.count; i++)
        strv_extend(&argv, (char *[]){"-genv", kept.items[i], NULL});
    strv_extend(&argv, arguments);
    if (needs_srun)
        forget_srun_variables();
    else
        setenv("FLUX_PMI_CLIENT_METHODS", "single", true);
    execvp(argv.items[0], argv.items);
    die("cannot run %s: %m (-mca plm rsh would use ssh)", argv.items[0]);
}

/* Slurm counts each node's tasks like "3,2(x4)".  A node that it does not count
 * has its cores. */
void slurm_read_hosts(struct hostfile *hosts, const struct line *line)
{
    AUTO(strv) struct strv names = {0}, runs = {0};
    struct error err;
    size_t next = 0;

    if (!line->slurm_nodes && !slurm_encloses_us())
        return;
    read_nodes(&names, line->slurm_nodes ?: allocated("SLURM_JOB_NODELIST"));
    for (size_t i = 0; i < names.count; i++)
        check(hostfile_read_list(hosts, names.items[i], &err), &err);
    strv_split(&runs, line->slurm_tasks ?: allocated("SLURM_TASKS_PER_NODE"),
               ",");
    for (size_t i = 0; i < runs.count; i++) {
        char *end;
        long tasks = strtol(runs.items[i], &end, 10);
        long repeats = strtol(text_after(end, "(x") ?: "1", NULL, 10);
        if (tasks < 0 || tasks > HOSTFILE_MAX_SLOTS)
            die("SLURM_TASKS_PER_NODE: '%s' is not a count", runs.items[i]);
        while (repeats-- > 0 && next < hosts->count)
            hosts->entries[next++].slots = (int)tasks;
    }
}
