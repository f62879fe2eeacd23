/* exchange - a PMI exchange, timed from within so that starting the tasks is no
 * part of it.  Each task puts one value, and after a barrier reads those of all
 * the tasks, or only the next one's.  Task 0 prints the seconds that this took
 * for each 1000 values read: by the clock, or with "cpu" in the CPU time of its
 * broker and shells.  With "once" there is one barrier, and no timing.
 *
 * usage: exchange all|next|once [cpu] */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/pmi/client.h"

/* About the size of an MPI's address. */
enum { VALUE_BYTES = 256 };

/* Enough to last many time slices, even at 64 tasks. */
enum { READS_MIN = 20000 };

/* The tasks' own work should be no large part of the time. */
struct pair {
    char key[32], value[VALUE_BYTES + 1];
};

static struct pair make_pair(int round, int rank)
{
    struct pair pair = {0};
    int size = snprintf(pair.key, sizeof(pair.key), "key-%d-%d", round, rank);

    memset(pair.value, '0', VALUE_BYTES);
    memcpy(pair.value, pair.key, size);
    return pair;
}

static int read_value(struct pmi_client *pmi, int round, int rank,
                      struct error *err)
{
    struct pair theirs = make_pair(round, rank);
    AUTO(free) char *value = pmi_client_get(pmi, theirs.key, err);

    if (!value)
        return -1;
    return streq(value, theirs.value) ? 0
                                      : fail(err, "%s is wrong", theirs.key);
}

static int exchange(struct pmi_client *pmi, int round, int peers,
                    struct error *err)
{
    int rank = pmi_client_rank(pmi), size = pmi_client_size(pmi);
    struct pair ours = make_pair(round, rank);

    if (pmi_client_put(pmi, ours.key, ours.value, err) < 0 ||
        pmi_client_barrier(pmi, err) < 0)
        return -1;
    for (int i = 1; i <= peers; i++)
        if (read_value(pmi, round, (rank + i) % size, err) < 0)
            return -1;
    return 0;
}

/* Of the job shell, the warm shell and the broker. */
static double ancestors_cpu_time(void)
{
    pid_t pid = getpid();
    double sum = 0;

    for (int i = 0; i < 3; i++) {
        struct timespec used;
        clockid_t clock;

        pid = process_look_up(pid).parent;
        if (clock_getcpuclockid(pid, &clock) != 0 ||
            clock_gettime(clock, &used) < 0)
            abort();
        sum += timespec_seconds(used);
    }
    return sum;
}

static int measure(struct pmi_client *pmi, bool all, double (*now)(void),
                   struct error *err)
{
    int size = pmi_client_size(pmi), peers = all ? size : 1;
    double reads = 0;

    if (pmi_client_barrier(pmi, err) < 0) /* all have started */
        return -1;
    double began = pmi_client_rank(pmi) == 0 ? now() : 0;
    for (int round = 0; reads < READS_MIN; round++) {
        if (exchange(pmi, round, peers, err) < 0)
            return -1;
        reads += (double)size * peers;
    }
    if (pmi_client_barrier(pmi, err) < 0) /* all have read */
        return -1;
    if (pmi_client_rank(pmi) == 0)
        printf("%f\n", (now() - began) / reads * 1000);
    return pmi_client_barrier(pmi, err); /* none exits on the clock */
}

int main(int argc, char **argv)
{
    struct error err;
    AUTO(pmi_client) struct pmi_client *pmi = pmi_client_create(-1, &err);
    const char *mode = argc > 1 ? argv[1] : "";
    double (*now)(void) =
        argc > 2 && streq(argv[2], "cpu") ? ancestors_cpu_time : clock_steady;

    if (!pmi ||
        (streq(mode, "once")
             ? exchange(pmi, 0, 1, &err)
             : measure(pmi, streq(mode, "all"), now, &err)) < 0 ||
        pmi_client_finalize(pmi, &err) < 0) {
        fprintf(stderr, "exchange: %s\n", err.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
