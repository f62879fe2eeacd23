/* pmi.c - serves PMI-1 to the tasks, with barriers that cross the tree.
 *
 * -o pmi=off turns it off. */
#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/pmi/line.h"
#include "common/pmi/server.h"
#include "shell/plugin.h"

struct pmi {
    struct shell *shell;
    struct pmi_server *server;   /* NULL if it is off */
    json_int_t barrier;          /* the next to be released */
    const struct task *departed; /* the first that can enter no more barriers */
};

static int departure_code(const struct task *task)
{
    int code = process_exit_code(task->wait_status);
    return code ? code : 1;
}

static char *explain_deadlock(const struct pmi *pmi)
{
    AUTO(free) char *name = shell_name_task(pmi->shell, pmi->departed->rank);
    AUTO(free) char *how = process_describe_end(pmi->departed->wait_status);

    return xasprintf(
        "%s %s, so the PMI barrier that others are in can never finish", name,
        how);
}

static void on_entered(void *arg, int local_index)
{
    struct pmi *pmi = arg;

    if (!pmi->departed)
        return;
    AUTO(free) char *note = explain_deadlock(pmi);
    shell_fail(pmi->shell, departure_code(pmi->departed), "%s", note);
}

static void depart(struct pmi *pmi, const struct task *task)
{
    struct shell *shell = pmi->shell;

    pmi->departed = task;
    if (pmi_server_in_barrier(pmi->server)) {
        on_entered(pmi, task->local_id);
    } else if (shell->rset.count > 1) {
        AUTO(free) char *note = explain_deadlock(pmi);
        shell_send(shell, node_news(shell->node, shell->key, "exec.departed",
                                    xpack("{s:s s:i}", "note", note, "code",
                                          departure_code(task))));
    }
}

static void on_barrier(void *arg, struct blob *puts)
{
    struct pmi *pmi = arg;
    struct shell *shell = pmi->shell;
    AUTO(msg) struct msg *news =
        msg_with_bulk(node_news(shell->node, shell->key, "exec.barrier",
                                xpack("{s:I}", "barrier", pmi->barrier)),
                      puts);

    if (puts->size > EXEC_BARRIER_MAX)
        shell_fail(shell, 1, EXEC_BARRIER_TOO_LARGE);
    else
        shell_send(shell, STEAL(news));
}

static int receive_release(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;
    json_int_t barrier;

    if (msg_unpack(call->msg, err, "{s:I}", "barrier", &barrier) < 0)
        return -1;
    if (pmi->server && barrier == pmi->barrier) {
        pmi->barrier++;
        pmi_server_release(pmi->server, call->msg->bulk);
    }
    return 0;
}

static void on_abort(void *arg, int rank, int code, const char *message)
{
    struct pmi *pmi = arg;
    AUTO(free) char *name = shell_name_task(pmi->shell, rank);
    int status = code & 0xff; /* as exit would make it */

    shell_fail(pmi->shell, status ? status : 1,
               "%s aborted with code %d%s%.500s", name, code,
               message ? ": " : "", message ? message : "");
}

static void on_broken(void *arg, int rank, const char *why)
{
    struct pmi *pmi = arg;
    AUTO(free) char *name = shell_name_task(pmi->shell, rank);

    shell_fail(pmi->shell, 1, "%s broke the PMI protocol with %s", name, why);
}

static void provide_keys(struct pmi *pmi)
{
    const struct shell *shell = pmi->shell;
    AUTO(free) char *mapping = taskmap_encode_pmi(&shell->taskmap);
    AUTO(free) char *level = xasprintf("%d", shell->node->instance_level + 1);

    /* Empty means unknown (RFC 13). */
    pmi_server_set(pmi->server, "PMI_process_mapping",
                   strlen(mapping) < PMI_VALUE_MAX ? mapping : "");
    pmi_server_set(pmi->server, "flux.instance-level", level);
}

static int init(const struct hook_call *call, struct error *err)
{
    static const struct pmi_server_ops one_node = {NULL, on_abort, on_broken,
                                                   .entered = on_entered};
    static const struct pmi_server_ops several = {
        on_barrier, on_abort, on_broken, .entered = on_entered};
    struct pmi *pmi = call->state;
    struct shell *shell = pmi->shell = call->shell;
    AUTO(free) char *mode = shell_option(shell, "pmi");

    if (mode && streq(mode, "off"))
        return 0;
    if (mode && !streq(mode, "simple") && !streq(mode, "pmi1"))
        return fail(err, "pmi=%s is not supported (use simple or off)", mode);

    /* MPIs name shared memory after it, and ids repeat across instances. */
    AUTO(free) char *kvsname =
        xasprintf("%s-%" PRIx64, JOBID(shell->key.id),
                  (uint64_t)(shell->rset.starttime * 1e6));
    pmi->server = pmi_server_create(
        shell->loop, &(struct pmi_server_config){
                         kvsname, shell->taskmap.ntasks, shell->ntasks,
                         shell->rset.count > 1 ? &several : &one_node, pmi});
    provide_keys(pmi);

    AUTO(free) char *library = install_path(INSTALL_LIBPMI);
    env_set(&shell->invocation.env, "FLUX_PMI_LIBRARY_PATH", library);
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;
    struct task *task = call->task;

    if (pmi->server)
        task->inherit_fd =
            pmi_server_connect(pmi->server, task->rank, 0, &task->env, err);
    return task->inherit_fd < 0 ? -1 : 0;
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    struct pmi *pmi = call->state;
    struct task *task = call->task;

    if (!pmi->server)
        return 0;
    if (pmi_server_drain(pmi->server, task->local_id) && !pmi->departed)
        depart(pmi, task);
    task->deserted = pmi_server_in_use(pmi->server, task->local_id);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    pmi_server_destroy(((struct pmi *)call->state)->server);
    return 0;
}

const struct plugin pmi_plugin = {
    .state_size = sizeof(struct pmi),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_TASK_EXIT] = exit_task,
              [STAGE_EXIT] = clear},
    .topic = "exec.release",
    .receive = receive_release,
};
