/* shell.h - one job on one node, as the job shell's plugins see it. */
#pragma once

#include <ev.h>
#include <signal.h>
#include <syslog.h>

#include "common/base/process.h"
#include "common/format/output.h"
#include "common/format/rset.h"
#include "common/format/taskmap.h"
#include "common/message/channel.h"
#include "common/message/exec.h"
#include "common/topology/arrangement.h"
#include "shell/program.h"

/* What the warm shell knows of its node. */
struct node {
    int rank, instance_level;
    const char *uri, *rundir, *initrc;
    const char *id_path; /* "/ID" for each enclosing job, from the outermost */
    struct graph *graph;
    char *shm_prefix; /* of its jobs' folders in shared memory; may be NULL */
};

/* The folders that FLUX_JOB_TMPDIR and FLUX_JOB_SHMDIR name, which are the same
 * if the node has no /dev/shm.  The caller frees them. */
char *node_job_dir(const struct node *node, struct exec_key key);
char *node_shm_dir(const struct node *node, struct exec_key key);

struct task {
    int rank, local_id;
    int app;   /* which of the program's it runs, if that has several */
    pid_t pid; /* 0 until it is started */
    bool exited;
    bool deserted; /* it exited while the others still counted on it */
    bool lingers;  /* a process that it left has its PMI connection */
    int wait_status;
    int64_t max_rss; /* in bytes, once it has exited */
    char *const *argv;
    struct strv own_argv; /* storage, if argv is not the program's */
    const char *cwd;      /* NULL for the shell's */
    /* For plugins to set before it starts.  The shell closes the fds. */
    struct env env;
    int stdio[3], inherit_fd;
    int terminal; /* the master of its pty, which pty.c owns; 0 if none */
    /* NULL, or what to call in place of process_spawn. */
    pid_t (*spawn)(struct task *task, struct spawn *spawn, struct error *err);
    struct shell *shell;
};

struct shell {
    const struct node *node;
    struct ev_loop *loop;
    struct channel *channel; /* to the warm shell; NULL if that has died */
    struct exec_key key;
    char *name; /* unique on the host; see exec_name_encode */
    int cc;
    const struct program *program;
    struct invocation invocation; /* of all the tasks */
    json_t *options, *R;
    json_t *claimed; /* its keys are the options that Lua has read; or NULL */
    struct limits limits; /* for the tasks, where not the shell's own */
    struct rset rset;
    const struct rset_node *here;
    int index; /* of here, in rset */
    struct taskmap taskmap;
    struct arrangement arrangement; /* empty unless the job asks for one */
    struct task *tasks;
    int ntasks;
    struct plugins *plugins;
    struct world *world; /* the tasks as PMI sees them; from STAGE_INIT */
    struct strv litter;  /* see shell_remove_at_exit */
    bool spawned, has_spawned;

    struct outfiles *outfiles; /* NULL unless output goes to a file */
    /* If set, hears what is logged, and why the job fails. */
    void (*overhear)(struct shell *shell, int level, const char *text);
    int64_t output_sent;
    sigset_t signals_sent; /* to the tasks */
    bool stopping;         /* they have been told to end */
    bool tainted;          /* the process is not fit for another job */
};

/* Fills in the job from an exec.start, and enters its directory.  On failure
 * the shell must still be cleared. */
int shell_load(struct shell *shell, struct program *program, struct msg *start,
               struct error *err);
void shell_clear(struct shell *shell);

/* Takes a notice for the broker. */
void shell_send(struct shell *shell, struct msg *notice);

/* Each ends an ask.* question, and takes any json and bulk. */
void shell_answer(struct shell *shell, struct msg *question, json_t *json);
void shell_answer_bulk(struct shell *shell, struct msg *question, json_t *json,
                       struct blob *bulk);
void shell_refuse(struct shell *shell, struct msg *question,
                  const struct error *why);

/* What matches the glob, an absolute one, is removed once the tasks have gone,
 * even if this shell is killed. */
void shell_remove_at_exit(struct shell *shell, const char *pattern);

/* Adds to the job's output.  LOG_DEBUG shows only with -o verbose. */
void shell_emit(struct shell *shell, struct output_record record);
void shell_log(struct shell *shell, int level, const char *format, ...)
    PRINTF(3);

/* Whether this is the one shell to say what every shell could. */
bool shell_speaks_for_job(const struct shell *shell);

/* NULL if it does not run here. */
struct task *shell_find_task(const struct shell *shell, int rank);

/* "task 3 on node7".  The caller frees it. */
char *shell_name_task(const struct shell *shell, int rank);

/* A shell option as text, which the caller frees; NULL if it is not set. */
char *shell_option(const struct shell *shell, const char *name);

/* Whether it is set, and to neither 0 nor false. */
bool shell_flag(const struct shell *shell, const char *name);

/* The rest is in runner.c. */

/* Fails the whole job, with this exit code, and stops the tasks here. */
void shell_fail(struct shell *shell, int code, const char *format, ...)
    PRINTF(3);

/* The same, but the tasks live until rank 0 has heard and says to stop. */
void shell_condemn(struct shell *shell, int code, const char *note);

/* Signals the tasks here. */
void shell_signal(struct shell *shell, int signum);

/* While held, what the tasks left running may go on, short of a stop. */
void shell_hold(struct shell *shell);
void shell_release(struct shell *shell);

/* While it lingers the shell outlasts its tasks, even if the job is stopped.
 * Plugins get the exec.stop too, and must then give up in time. */
void shell_linger(struct shell *shell, bool lingering);

/* Starts a program, one at most, that the tasks wait for.  It gets the job's
 * signals.  Unless the job is stopped first, `ended` is called, and may fail
 * the job. */
int shell_run_first(struct shell *shell, struct spawn *spawn,
                    void (*ended)(void *arg, int wait_status), void *arg,
                    struct error *err);
