/* crew.h - the warm shell's job shells: forked when none is idle, and kept
 * after a job if they will stay.  There are never more than there were jobs at
 * once. */
#pragma once

#include "common/base/children.h"
#include "shell/shell.h"

struct crew;
struct hand; /* one job shell */

/* Each gets the arg that the shell was hired with.  After done or died, the
 * hand is the crew's again. */
struct crew_ops {
    void (*message)(void *arg, struct msg *msg);
    void (*done)(void *arg, struct exec_result result);
    void (*died)(void *arg, int wait_status);
};

struct crew *crew_create(const struct node *node, struct ev_loop *loop,
                         struct children *children, const struct crew_ops *ops);

/* The idle ones exit, and are reaped as strays; the others after their jobs. */
void crew_dismiss(struct crew *crew);

/* It prefers the one whose last job had that core, and so is bound to it. */
struct hand *crew_hire(struct crew *crew, long core, void *arg,
                       struct error *err);
void hand_send(struct hand *hand, struct msg *order);
void hand_kill(struct hand *hand);
