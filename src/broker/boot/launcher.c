#include "broker/boot/launcher.h"

#include <fnmatch.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

#define LIBRARIES "libpmi2 libpmi"
#define NAME_THE_LIBRARY                                                       \
    "name its library, as in FLUX_PMI_CLIENT_METHODS=libpmi:/path/libpmi.so"

/* A task inherits the variables of the launcher that started its launcher, so
 * those that are usually inside come first. */
static const struct launcher launchers[] = {
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "",
     "use the mpirun of Open MPI 3 or later, and keep its PMIX_* variables"},
    {"mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "",
     "use mpiexec.hydra instead"},
    {"mpiexec", "PMI_ID", NULL, "", "run it without -pmi-port"},
    {"the launcher", "PMI_FD", "PMI_SIZE", "simple",
     "see that no task fails, and that no wrapper closes PMI_FD"},
    {"the launcher", "PMI_RANK", "PMI_SIZE", LIBRARIES, NAME_THE_LIBRARY},
    {"PALS", "PALS_RANKID", NULL, LIBRARIES, NAME_THE_LIBRARY},
    {"aprun", "ALPS_APP_PE", NULL, LIBRARIES, NAME_THE_LIBRARY},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "slurm",
     "try srun --mpi=pmi2 or srun --mpi=pmix"},
    {"flux run", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "",
     "leave PMI on for the job (-o pmi=simple)"},
};

static const struct launcher *find(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
        if (getenv(launchers[i].sign) &&
            (!launchers[i].size || getenv(launchers[i].size)))
            return &launchers[i];
    return NULL;
}

/* How many it started; 0 if it does not say. */
static int launcher_size(const struct launcher *launcher)
{
    int64_t size = 0;

    if (launcher->size)
        text_to_int(getenv(launcher->size), 1, INT32_MAX, &size, NULL);
    return (int)size;
}

const struct launcher *launcher_of_several(void)
{
    const struct launcher *launcher = find();

    return launcher && launcher_size(launcher) != 1 ? launcher : NULL;
}

bool launcher_is_first_task(void)
{
    const struct launcher *launcher = find();
    const char *rank = getenv("PMI_FD") ? getenv("PMI_RANK")
                       : launcher       ? getenv(launcher->sign)
                                        : NULL;

    return !rank || streq(rank, "0");
}

bool launcher_signals_all(void)
{
    return getenv("SLURM_STEP_NUM_TASKS") || getenv("OMPI_COMM_WORLD_SIZE") ||
           getenv("MPI_LOCALNRANKS");
}

/* What each sets for a task, as patterns, if the first variable shows it was
 * there.  The user's own settings for an MPI stay. */
static const struct {
    const char *sign, *patterns;
} traces[] = {
    {"PMI_RANK", "PMI_*"},
    {"PMIX_RANK", "PMIX_!(MCA_*)"},
    {"SLURM_JOB_ID", "SLURM_* SLURMD_* SRUN_DEBUG"},
    {"PALS_RANKID", "PALS_* PMI_*"},
    {"ALPS_APP_PE", "ALPS_* PMI_*"},
    {"MPI_LOCALNRANKS",
     "MPI_LOCAL* HYDI_* HYDRA_BSTRAP_* MPIR_CVAR_CH3_INTERFACE_HOSTNAME "
     "I_MPI_INFO_* I_MPI_PIN_@(INFO|MAPPING) I_MPI_HYDRA_UUID"},
    {"OMPI_COMM_WORLD_SIZE",
     "OMPI_?(COMM_)WORLD_* "
     "OMPI_@(APP_CTX_NUM_PROCS|ARGV|COMMAND|FILE_LOCATION) "
     "OMPI_@(FIRST_RANKS|NUM_APP_CTX|TOOL_NAME|UNIVERSE_SIZE|VERSION) "
     "OMPI_@(LIBDIR_LOC|MCA_PREFIXES) OMPI_MCA_@(ess|orte|plm|pmix)* "
     "OMPI_MCA_@(initial_wdir|num_procs|cpu_type|mpi_oversubscribe) "
     "OMPI_MCA_shmem_RUNTIME_QUERY_hint OPAL_USER_PARAMS_GIVEN PRTE_!(MCA_*)"},
    {"FLUX_PMI_CLIENT_METHODS", "FLUX_PMI_CLIENT_METHODS"},
};

void launcher_unset(struct env *env, const char *pattern)
{
    for (size_t i = env->vars.count; i-- > 0;) {
        const char *entry = env->vars.items[i];
        AUTO(free) char *name = xstrndup(entry, strcspn(entry, "="));
        if (fnmatch(pattern, name, FNM_EXTMATCH) == 0)
            env_unset(env, name);
    }
}

void launcher_hide(struct env *env)
{
    AUTO(strv) struct strv patterns = {0};

    for (size_t i = 0; i < ARRAY_SIZE(traces); i++)
        if (env_get(env, traces[i].sign))
            strv_split(&patterns, traces[i].patterns, " ");
    for (size_t i = 0; i < patterns.count; i++)
        launcher_unset(env, patterns.items[i]);
}
