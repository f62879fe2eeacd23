/* subinstance.h - what batch and alloc share: a job whose tasks are brokers,
 * one on each node. */
#pragma once

#include "cmd/support/order.h"

enum {
    FLAG_CONF = FLAG_OWN,
    FLAG_BROKER_OPTS,
    FLAG_SUBINSTANCE_OWN,
};

/* Its sizes have the keys of size_flags, so a request reads them. */
extern const struct flag subinstance_flags[];

/* Starts a request with the options that such a job has by default. */
void subinstance_begin(struct request *request, const struct cli *cli);

/* Makes the job, or dies.  program is the initial program and its arguments,
 * which may be none. */
void subinstance_order(struct request *request, char *const *program,
                       struct order *order);

/* Adds a file to those that the job carries.  Takes it. */
void subinstance_add_file(struct order *order, const char *name, json_t *file);

/* Dies of what only a real submission, and no dry run, is refused for. */
void subinstance_check(struct cli *cli, const struct request *request);
