/* claim.h - what to ask the scheduler for, so that a layout holds there.
 *
 * A layout is made on whole nodes, and often needs them.  But if its tasks just
 * want cores of their own, it takes only those; and if the user named no host,
 * any nodes will do.  Runs that a script starts together then run together. */
#pragma once

#include "cmd/mpirun/layout.h"

struct claim {
    struct demand demand;
    json_t *constraint; /* NULL if any nodes will do */
    json_t *placement;  /* as in arrangement.h */
};

void claim_clear(struct claim *claim);
#define auto_claim claim_clear

/* policy is the line's. */
struct claim claim_make(const struct layout *layout,
                        const struct cluster *cluster, json_t *policy);
