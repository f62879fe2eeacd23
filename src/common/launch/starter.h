/* starter.h - runs brokers, each with a line to it, and hands on what they
 * report.  plan.h describes the reports. */
#pragma once

#include "common/base/children.h"
#include "common/launch/plan.h"

struct starter;

/* The report is borrowed.  Beside those of plan.h there is "ended", with the
 * exit code, for each broker that was started here. */
typedef void starter_fn(void *arg, json_t *report);

/* Borrows the plan.  SIGPIPE must be blocked. */
struct starter *starter_create(struct ev_loop *loop, struct children *children,
                               const struct launch_plan *plan, double seconds,
                               starter_fn *callback, void *arg);

/* Hangs up on all, and waits a little for their last words.  Processes that
 * are still there become strays.  Accepts NULL. */
void starter_destroy(struct starter *starter);

/* Over ssh.  A failure is reported like any other. */
void starter_start(struct starter *starter, int rank);

/* Rank 0, as a child with our standard streams.  Returns its pid, or -1. */
pid_t starter_start_here(struct starter *starter, char *const *command,
                         struct error *err);

/* Sends each broker its share of the cards, an object by rank. */
void starter_deal(struct starter *starter, json_t *cards);

/* Closes the lines to this rank and all higher ones. */
void starter_hang_up(struct starter *starter, int first_rank);
