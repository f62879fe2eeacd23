/* process.h - starting a program, and reading how it ended. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/base/buffer.h"
#include "common/base/env.h"
#include "common/base/error.h"

#define PROCESS_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* Resource limits to set.  A zeroed one is empty and valid. */
struct limits {
    size_t count;
    struct {
        int resource;
        struct rlimit value;
    } items[RLIM_NLIMITS];
};

/* Zero in any optional field means "as in this process". */
struct spawn {
    char *const *argv;
    const struct env *env; /* its PATH finds argv[0] */
    const char *cwd;
    const struct limits *limits;
    int stdio[3];     /* descriptors to become 0, 1 and 2 */
    int inherit_fd;   /* one more to stay open, under its own number */
    bool new_group;   /* lead a process group */
    bool new_session; /* and have no terminal */
    bool on_terminal; /* lead a session, whose terminal is stdio[1] */
    int death_signal; /* to be sent to it when this process dies */
    bool stopped;     /* as by SIGSTOP, before its first instruction */

    /* Runs first in the new process, which is then a costlier, full copy of
     * this one, and may change env.  If it fails, its error is ours, with the
     * code ECANCELED. */
    int (*prologue)(void *arg, struct error *err);
    void *arg;
};

/* Returns once the program is running, with no signal blocked.  On failure
 * nothing is left to reap, and err->code is the system's reason. */
pid_t process_spawn(const struct spawn *spawn, struct error *err);

/* Runs it to its end, and appends its standard output.  Returns its wait
 * status, or -1. */
int process_capture(struct spawn spawn, struct buffer *output,
                    struct error *err);

/* The file that the name means to a shell with this environment, in this open
 * folder or AT_FDCWD.  The caller frees it.  NULL with errno set if none. */
char *process_find(const char *name, const struct env *env, int cwd);

/* Adds the words that run a user's command.  As with ssh, none means the shell
 * that env names, and a single word may be a line for that shell. */
void process_add_command(struct strv *argv, char *const *command,
                         const struct env *env);

/* Adds the words of a setting like "ssh -i ~/key", read as by a shell, though
 * nothing is run.  The path of a program is one word, whatever is in it. */
int process_split_command(struct strv *argv, const char *text,
                          struct error *err);

/* What a shell would put in $? for this wait status, or this failed spawn. */
int process_exit_code(int wait_status);
int process_spawn_exit_code(const struct error *err);

/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)".
 * The caller frees it. */
char *process_describe_end(int wait_status);

/* Opens /dev/null on any of 0, 1 and 2 that is closed, so that no socket or
 * pipe of ours is ever taken for a standard stream. */
void process_claim_stdio(void);

/* Closes every descriptor but 0, 1, 2 and fd, and returns fd's new number. */
int process_keep_only(int fd);

/* Lifts this process's limit on descriptors.  Spawned ones get the old one. */
void process_raise_fd_limit(void);

/* For a thread that works in brief bursts on which others wait: asks to be run
 * as soon as it wakes, ahead of a task that has the CPU, though for no larger
 * a share.  It is not inherited, and before Linux 6.12 it has no effect. */
void process_ask_for_short_turns(void);

struct process_status {
    pid_t parent; /* 0 if there is no such process */
    bool stopped;
};

struct process_status process_look_up(pid_t pid);

/* What the kernel calls this boot of this machine, or "" if it does not say.
 * For the main thread. */
const char *process_boot_id(void);
