/* plugin.h - the stack of plugins that make up a job shell.
 *
 * A plugin has one concern, and hooks for the stages that bear on it.  A hook
 * that returns -1 fails the job with its error. */
#pragma once

#include "shell/shell.h"

enum stage {
    STAGE_PREPARE, /* initrc.lua runs last here, and may change the options */
    STAGE_INIT,
    STAGE_POST_INIT,
    STAGE_TASK_INIT,
    STAGE_TASK_EXEC, /* the last chance to change the task */
    STAGE_TASK_FORK, /* it has a pid */
    STAGE_START,     /* all have */
    STAGE_PMI_INIT,  /* one has begun to use PMI or PMIx; most jobs never do */
    STAGE_PMI_PUT,
    STAGE_TASK_EXIT,
    STAGE_FINISH, /* all have exited */
    STAGE_EXIT,   /* it always comes, even if no other has: free everything */
    STAGE_COUNT
};

/* What a hook is called with. */
struct hook_call {
    struct shell *shell;
    void *state; /* the plugin's own */
    enum stage stage;
    struct task *task;       /* for the STAGE_TASK_ ones */
    struct msg *msg;         /* for receive */
    const char *key, *value; /* for STAGE_PMI_PUT */
};

typedef int hook_fn(const struct hook_call *call, struct error *err);

struct plugin {
    size_t state_size; /* it starts out zeroed */
    /* Work done once in the warm shell, which every job shell inherits. */
    int (*warm_up)(struct error *err);
    void (*cool_down)(const struct node *node); /* as the warm shell exits */
    hook_fn *hooks[STAGE_COUNT];
    /* Orders, and the ask.* questions that shell_answer is for. */
    struct {
        const char *topic;
        hook_fn *hook;
    } receives[3];
};

int plugins_warm_up(struct error *err);
void plugins_cool_down(const struct node *node);

struct plugins *plugins_create(struct shell *shell);
void plugins_destroy(struct plugins *plugins);

/* Stops at the first hook that fails, unless the job is already ending. */
int plugins_run(struct plugins *plugins, enum stage stage, struct task *task);

void plugins_announce_put(struct plugins *plugins, const char *key,
                          const char *value);

void plugins_deliver(struct plugins *plugins, struct msg *order);
