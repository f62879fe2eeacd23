#include "cmd/mpirun/job.h"

#include <math.h>

#include "cmd/support/attachment.h"
#include "cmd/support/mpir.h"
#include "cmd/support/order.h"
#include "cmd/support/relay.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/format/apps.h"

/* What wrapper scripts read, to choose a GPU or a file for their task. */
static const char *const rank_variables[][2] = {
    {"OMPI_COMM_WORLD_RANK", "{{task.id}}"},
    {"OMPI_COMM_WORLD_SIZE", "{{size}}"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "{{task.index}}"},
    {"OMPI_COMM_WORLD_LOCAL_SIZE", "{{node.ntasks}}"},
    {"OMPI_COMM_WORLD_NODE_RANK", "{{task.index}}"},
    {"MPI_LOCALRANKID", "{{task.index}}"},
    {"MPI_LOCALNRANKS", "{{node.ntasks}}"},
};

static char *find_in(const char *path, const char *name, int cwd)
{
    AUTO(env) struct env env = {0};

    env_set(&env, "PATH", path ?: PROCESS_DEFAULT_PATH);
    return process_find(name, &env, cwd);
}

/* Unlike a shell, mpirun runs "a.out" from the program's directory.  Whatever
 * is on PATH is left for each host to find. */
static void find_program(struct invocation *invocation, const char *first_path,
                         const char *path)
{
    char **name = &invocation->argv.items[0];
    AUTO(fd) int cwd = open(invocation->cwd, O_PATH | O_CLOEXEC);

    if (strchr(*name, '/') || cwd < 0)
        return;
    AUTO(free) char *on_path = find_in(path, *name, cwd);
    char *found = first_path ? find_in(first_path, *name, cwd) : NULL;
    if (!found && !on_path)
        found = find_in(".", *name, cwd);
    if (found) {
        free(*name);
        *name = found;
    }
}

static int list_apps(struct apps *apps, const struct line *line,
                     const int *counts, const struct env *env,
                     struct error *err)
{
    for (size_t i = 0; i < line->count; i++) {
        const struct segment *segment = &line->segments[i];
        struct invocation *invocation = &apps_add(apps, counts[i])->invocation;

        strv_extend(&invocation->argv, segment->argv.items);
        env_copy(&invocation->env, &segment->env);
        if (invocation_set_cwd(invocation, segment->wdir, err) < 0)
            return -1;
        if (segment->wdir)
            env_set(&invocation->env, "PWD", invocation->cwd);
        find_program(invocation, line->path,
                     env_get(&segment->env, "PATH") ?: env_get(env, "PATH"));
    }
    return 0;
}

static json_t *write_jobspec(struct draft *draft, const struct line *line,
                             const struct layout *layout,
                             const struct claim *claim, struct error *err)
{
    AUTO(apps) struct apps apps = {0};

    env_update(&draft->env.values, &line->env);
    for (size_t i = 0; i < ARRAY_SIZE(rank_variables); i++)
        env_set(&draft->env.templates, rank_variables[i][0],
                rank_variables[i][1]);
    if (list_apps(&apps, line, layout->counts, &draft->env.values, err) < 0)
        return NULL;
    const struct invocation *first = &apps.items[0].invocation;
    if (apps.count > 1) {
        json_object_set_new(draft->system, "apps", apps_encode(&apps));
    } else {
        env_update(&draft->env.values, &first->env);
        draft->cwd = xstrdup(first->cwd);
    }
    json_object_set(draft->system, "placement", claim->placement);
    if (claim->constraint)
        json_object_set(draft->system, "constraints", claim->constraint);
    draft->duration = isinf(line->timeout_s) ? 0 : line->timeout_s;
    strv_add(&draft->options, "exit-on-error");
    if (MPIR_being_debugged)
        strv_add(&draft->options, "stop-tasks-in-exec");
    if (line->no_stdin && draft_apply(draft, FLAG_INPUT, "/dev/null", err) < 0)
        return NULL;
    return draft_finish(draft, claim->demand, layout->placement.ntasks,
                        &first->argv, err);
}

int job_run(struct cli *cli, const struct line *line,
            const struct layout *layout, const struct claim *claim,
            struct error *err)
{
    AUTO(draft) struct draft draft = {0};
    AUTO(order) struct order order = {0};
    AUTO(free) char *reader = xasprintf("%d", line->stdin_rank);
    struct attach_options options = {
        .label = line->label || line->tag_output,
        .label_stream = line->tag_output,
        .stdin_ranks = line->stdin_rank < 0 ? NULL : reader,
        .owns_job = true,
        .interrupt_cancels = true,
    };

    if (line->stdin_rank >= layout->placement.ntasks)
        return fail(err, "--stdin: the job has no task %s", reader);
    draft_init(&draft, clock_wall());
    order.urgency = draft.urgency;
    if (!(order.jobspec = write_jobspec(&draft, line, layout, claim, err)))
        return -1;
    relay_hold_signals(); /* or Ctrl-C could leave a job that nobody knows of */
    AUTO(msg) struct msg *response =
        client_call(cli_client(cli), order_message(&order, NULL, true), err);
    if (!response ||
        msg_unpack(response, err, "{s:[I]}", "ids", &options.id) < 0)
        return -1;
    return attach_to_job(cli, &options);
}
