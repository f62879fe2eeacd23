/* site.h - the instance's configuration and queues, as the commands read them.
 * Each function dies if it fails. */
#pragma once

#include "cmd/command.h"
#include "common/format/rset.h"

/* The instance's configuration, which the caller owns. */
json_t *site_config(struct cli *cli);

/* Fills an empty set with the ranks of a queue's nodes.  Dies if the
 * configuration has no such queue, unless the name is "", which has all. */
void site_queue_ranks(const json_t *config, const char *name,
                      const struct rset *all, struct idset *ranks);

/* Adds the name of every queue, which is "" if there is just an unnamed one. */
void site_queue_names(struct cli *cli, struct strv *names);

/* {enable, start, disable_reason, stop_reason}, which the caller owns. */
json_t *site_queue_status(struct cli *cli, const char *name);
