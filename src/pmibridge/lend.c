#include "pmibridge/lend.h"

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/pmi/handover.h"

/* A broker may start late, and a name has no event for that. */
enum { RETRY_US = 10000 };

static int reach_broker(const char *name, double seconds, struct error *err)
{
    double deadline = clock_steady() + seconds;
    int broker;

    while ((broker = handover_connect(name, err)) < 0 &&
           err->code == ECONNREFUSED && clock_steady() < deadline)
        usleep(RETRY_US);
    return broker;
}

int lend(const char *prefix, const char *timeout, struct error *err)
{
    const char *id = getenv("SLURM_LOCALID"), *number = getenv("PMI_FD");
    double seconds;
    int64_t fd;

    if (!id || !number || text_to_int(number, 0, INT32_MAX, &fd, NULL) < 0)
        return fail(err, "srun --mpi=pmi2 did not set PMI_FD");
    if (duration_decode(timeout, &seconds, err) < 0)
        return -1;
    AUTO(free) char *name = xasprintf("%s.%s", prefix, id);
    AUTO(fd) int broker = reach_broker(name, seconds, err);
    if (broker < 0 || handover_send(broker, (int)fd, err) < 0)
        return -1;
    /* Slurm serves the connection for as long as this task lasts. */
    TEMP_FAILURE_RETRY(read(broker, &(char){0}, 1));
    return 0;
}
