/* submitter.h - queues the jobs of submit and bulksubmit, prints their ids, and
 * waits for them if asked to. */
#pragma once

#include "cmd/support/copies.h"

enum { FLAG_WAIT = FLAG_LOG_STDERR + 1, FLAG_WATCH, FLAG_PROGRESS, FLAG_JPS };

extern const struct flag submitter_flags[];

struct submitter;

/* request says how to report and wait, and must outlive the submitter. */
struct submitter *submitter_create(struct cli *cli,
                                   const struct request *request);

/* Each request is checked, and only after the last check is it sent, so that a
 * mistake in any one leaves nothing submitted.  Either may die.  name is for
 * messages about this request; it may be NULL. */
void submitter_check(struct submitter *submitter, const struct request *request,
                     const char *name);
void submitter_send(struct submitter *submitter, const struct request *request,
                    const char *name);

/* Takes the submitter.  Returns the exit code. */
int submitter_finish(struct submitter *submitter);
