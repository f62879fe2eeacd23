/* copies.h - the orders for the copies that --cc or --bcc asks for.
 * Each function dies at a mistake, after the name unless that is NULL. */
#pragma once

#include "cmd/support/order.h"

/* Those of submitter_flags that bear on copies. */
enum { FLAG_CC = FLAG_SUBMITTER, FLAG_BCC, FLAG_LOG, FLAG_LOG_STDERR };

/* Leaves copies empty for a lone job. */
void copies_read(struct idset *copies, const struct request *request,
                 const char *name);

/* With no copies it is IDSET_NONE, which is JOBSPEC_NO_CC too. */
static inline int copies_first(const struct idset *copies)
{
    return idset_next(copies, IDSET_NONE);
}

/* Returns whether it could make one order that stands for them all.  Either
 * way the order must be cleared. */
bool copies_share_order(struct order *order, const struct request *request,
                        const struct idset *copies, const char *name);

/* One copy's own. */
void copies_make_order(struct order *order, const struct request *request,
                       int cc, const char *name);
