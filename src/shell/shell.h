/* shell.h - a job shell: one job on one node.
 *
 * It is forked from the warm shell, runs its plugins and tasks, and exits.  It
 * is the subreaper of its tasks, so that nothing they start outlives the job.
 * What lives as long as the job is left for exit to free. */
#pragma once

#include <ev.h>
#include <signal.h>
#include <syslog.h>

#include "common/base/children.h"
#include "common/format/jobspec.h"
#include "common/format/output.h"
#include "common/format/rset.h"
#include "common/format/taskmap.h"
#include "common/message/exec.h"
#include "common/topology/graph.h"

/* Tasks get this long between being told to stop and being killed. */
#define SHELL_KILL_DELAY_S 5.0

/* What the warm shell knows of its node. */
struct node {
    int rank, instance_level;
    const char *uri, *rundir, *initrc;
    struct graph *graph;
};

/* The folder that FLUX_JOB_TMPDIR names.  The caller frees it. */
char *node_job_dir(const struct node *node, struct exec_key key);

/* A jobspec, as the warm shell decoded it. */
struct program {
    json_t *json;
    struct jobspec jobspec;
    struct invocation invocation;
};

struct task {
    int rank, local_id;
    pid_t pid; /* 0 until it is started */
    bool exited;
    bool deserted; /* it exited while the others still counted on it */
    int wait_status;
    /* For plugins to set before it starts.  The shell closes the descriptors.
     */
    struct env env;
    int stdio[3], inherit_fd;
    struct shell *shell;
};

struct shell {
    const struct node *node;
    struct ev_loop *loop;
    struct exec_key key;
    int cc;
    struct program *program;
    struct env *env; /* of all the tasks */
    json_t *options;
    json_t *R;
    struct rset rset;
    const struct rset_node *here;
    int index; /* of here, in rset */
    struct taskmap taskmap;
    struct task *tasks;
    int ntasks;

    int64_t output_sent;
    sigset_t signals_sent; /* to the tasks */
};

/* Runs the job, talking to the warm shell on fd. */
_Noreturn void shell_main(const struct node *node, struct program *program,
                          struct msg *start, int fd);

/* Takes a notice for the broker. */
void shell_send(struct shell *shell, struct msg *notice);

/* Takes json, and makes news for the exec module to merge. */
struct msg *shell_news(const struct node *node, struct exec_key key,
                       const char *topic, json_t *json);

/* Adds to the job's output.  LOG_DEBUG shows only with -o verbose. */
void shell_emit(struct shell *shell, struct output_record record);
void shell_log(struct shell *shell, int level, const char *format, ...)
    PRINTF(3);

/* Fails the whole job, with this exit code, and stops the tasks here. */
void shell_fail(struct shell *shell, int code, const char *format, ...)
    PRINTF(3);

/* While held, the job goes on although its tasks have exited, unless stopped.
 */
void shell_hold(struct shell *shell);
void shell_release(struct shell *shell);

/* "task 3 on node7".  The caller frees it. */
char *shell_name_task(const struct shell *shell, int rank);

/* A shell option as text, which the caller frees; NULL if it is not set. */
char *shell_option(const struct shell *shell, const char *name);

/* Whether it is set, and to neither 0 nor false. */
bool shell_flag(const struct shell *shell, const char *name);
