/* claim.c - a submitter's word that it will read its jobs' output.
 *
 * A job may run before its reader has learned its id.  While the claim stands,
 * output that the spool did not take waits for that reader instead of being
 * dropped.  It stands until the submitter goes away. */
#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"

struct claim {
    struct jobs *jobs;
    int references;
    struct held *held; /* NULL once the submitter has gone */
};

static void lapse(void *arg)
{
    struct claim *claim = arg;

    held_release(STEAL(claim->held));
    claim->references++;
    outputs_settle(claim->jobs);
    claim_unref(claim);
}

struct claim *claim_create(struct jobs *jobs, struct msg *request)
{
    struct claim *claim = xmalloc(sizeof(*claim));
    AUTO(msg) struct msg *stub = msg_response(request, NULL); /* no payload */

    *claim =
        (struct claim){jobs, 1, module_hold(jobs->module, stub, lapse, claim)};
    return claim;
}

struct claim *claim_ref(struct claim *claim)
{
    if (claim)
        claim->references++;
    return claim;
}

void claim_unref(struct claim *claim)
{
    if (!claim || --claim->references > 0)
        return;
    held_release(claim->held);
    free(claim);
}

bool claim_stands(const struct claim *claim)
{
    return claim && claim->held;
}
