#include "broker/boot/slurm_step.h"

#include <poll.h>
#include <sys/mman.h>

#include "broker/boot/launcher.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"
#include "common/pmi/handover.h"

struct step {
    int job, id, local_id;
    struct pmi_place place;
};

static int read_number(const char *name, int *number, struct error *err)
{
    const char *text = getenv(name);
    int64_t value;

    if (!text)
        return fail(err, "%s is not set", name);
    if (text_to_int(text, 0, INT32_MAX, &value, err) < 0)
        return fail(err, "%s: %s", name, err->text);
    *number = (int)value;
    return 0;
}

static int read_step(struct step *step, struct error *err)
{
    if (read_number("SLURM_JOB_ID", &step->job, err) < 0 ||
        read_number("SLURM_STEP_ID", &step->id, err) < 0 ||
        read_number("SLURM_LOCALID", &step->local_id, err) < 0 ||
        read_number("SLURM_PROCID", &step->place.rank, err) < 0 ||
        read_number("SLURM_STEP_NUM_TASKS", &step->place.size, err) < 0)
        return -1;
    return 0;
}

/* Writes a host's name for each of its tasks.  Slurm gives their numbers like
 * "3,2(x4)". */
static int write_layout(int fd, const struct step *step, struct error *err)
{
    const char *counts = getenv("SLURM_STEP_TASKS_PER_NODE") ?: "";
    AUTO(strv) struct strv hosts = {0}, runs = {0};
    size_t host = 0;
    int total = 0;

    if (hostlist_decode(&hosts, getenv("SLURM_STEP_NODELIST") ?: "", err) < 0)
        return fail(err, "SLURM_STEP_NODELIST: %s", err->text);
    strv_split(&runs, counts, ",");
    for (size_t i = 0; i < runs.count; i++) {
        char *end;
        long tasks = strtol(runs.items[i], &end, 10);
        long repeats = strtol(text_after(end, "(x") ?: "1", NULL, 10);
        for (; repeats > 0 && host < hosts.count; repeats--, host++)
            for (long j = 0; j < tasks && total <= step->place.size;
                 j++, total++)
                dprintf(fd, "%s\n", hosts.items[host]);
    }
    if (total != step->place.size)
        return fail(err, "SLURM_STEP_TASKS_PER_NODE '%s' is not %d tasks",
                    counts, step->place.size);
    return 0;
}

static int start_lenders(struct session *session, const struct step *step,
                         const char *prefix, const struct env *env,
                         struct error *err)
{
    AUTO(fd) int layout = memfd_create("layout", MFD_CLOEXEC);
    AUTO(strv) struct strv argv = {0};

    if (layout < 0)
        return fail(err, "cannot make a file in memory: %m");
    if (write_layout(layout, step, err) < 0)
        return -1;
    /* It takes nothing from the job, and leaves the user's terminal alone. */
    strv_split(&argv,
               "srun --job-name=flux-meet --mpi=pmi2 --overlap --overcommit "
               "--cpus-per-task=1 --cpu-bind=none --mem=0 --gres=none "
               "--chdir=/ --input=none --kill-on-bad-exit "
               "--distribution=arbitrary --nodelist=/dev/stdin",
               " ");
    strv_take(&argv, xasprintf("--jobid=%d", step->job));
    strv_take(&argv, xasprintf("--ntasks=%d", step->place.size));
    strv_take(&argv, install_path(INSTALL_PMI_BRIDGE));
    strv_add(&argv, "lend");
    strv_add(&argv, prefix);
    strv_add(&argv, session->timeout);
    return aide_start(&session->aide, argv.items, env, layout, err);
}

/* Waits until fd is readable. */
static int await(const struct session *session, int fd, struct error *err)
{
    const struct aide *srun = &session->aide;
    struct pollfd ready[] = {
        {.fd = fd, .events = POLLIN},
        {.fd = session->cancel, .events = POLLIN},
        {.fd = srun->pid ? srun->exited : -1, .events = POLLIN}};

    TEMP_FAILURE_RETRY(poll(ready, ARRAY_SIZE(ready), -1));
    if (ready[1].revents || ready[2].revents)
        return fail(err, "a second step, with --mpi=pmi2, did not start");
    return 0;
}

/* Returns the connection. */
static int borrow(struct session *session, int listener, struct error *err)
{
    while (session->lender < 0) {
        if (await(session, listener, err) < 0)
            return -1;
        session->lender = handover_accept(listener, err);
        if (session->lender < 0 && err->code != EPERM)
            return -1;
    }
    if (await(session, session->lender, err) < 0)
        return -1;
    return handover_receive(session->lender, err);
}

int slurm_step_open(struct session *session, struct error *err)
{
    AUTO(env) struct env env = {0};
    struct step step;

    if (read_step(&step, err) < 0)
        return -1;
    /* A task is not told which components its step is on. */
    if (getenv("SLURM_HET_SIZE"))
        return fail(err, "--mpi=none does not serve a heterogeneous job");
    /* srun would take what describes this step for options of the next. */
    env_load(&env);
    launcher_unset(&env, "@(SLURM|SRUN)_!(CONF|CONF_SERVER)");
    /* Each looks, so that all fail at once, as in a container. */
    AUTO(free) char *srun = process_find("srun", &env, AT_FDCWD);
    if (!srun)
        return fail(err, "--mpi=none needs srun on the PATH of the tasks");

    AUTO(free) char *prefix =
        xasprintf("flux-meet.%u.%d.%d", getuid(), step.job, step.id);
    AUTO(free) char *name = xasprintf("%s.%d", prefix, step.local_id);
    AUTO(fd) int listener = handover_listen(name, err);
    if (listener < 0 || (step.place.rank == 0 &&
                         start_lenders(session, &step, prefix, &env, err) < 0))
        return -1;
    int fd = borrow(session, listener, err);
    if (fd < 0)
        return -1;
    session->pmi = pmi_client_adopt(fd, &step.place, session->cancel, err);
    return session->pmi ? 0 : -1;
}
