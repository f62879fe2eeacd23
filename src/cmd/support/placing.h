/* placing.h - the options that say where tasks go, and that show it.  They add
 * up to the jobspec's attributes.system.placement (see arrangement.h). */
#pragma once

#include "cmd/support/request.h"
#include "common/topology/placement.h"

enum {
    FLAG_MAP_BY = FLAG_PLACING,
    FLAG_BIND_TO,
    FLAG_RANK_BY,
    FLAG_REPORT_BINDINGS,
    FLAG_DO_NOT_LAUNCH,
    FLAG_PLACING_JSON,
};

extern const struct flag placing_flags[];

/* Returns the attribute, checked and with what its file holds.  It is empty if
 * none of the options was given.  cc is as for request_draft. */
json_t *placing_read(const struct request *request, int cc, struct error *err);

/* With -N and :oversubscribe, a job takes whole nodes instead of a slot for
 * each of its tasks. */
void placing_adjust_demand(const struct request *request, int cc,
                           const struct sizes *sizes, struct demand *demand);

/* Adds it to the jobspec of a job with these sizes, unless it is empty. */
int placing_attach(const struct request *request, int cc,
                   const struct sizes *sizes, json_t *jobspec,
                   struct error *err);

/* Prints on standard output, as a drawing or with --json. */
void placing_print(const struct request *request,
                   const struct placement *placement);
