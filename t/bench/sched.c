/* sched - the job rate on 16,384 simulated nodes, beside that on 128.
 *
 * Run it as the initial program of the small instance, with the URI of the
 * large one; `make bench` does.
 *
 * usage: sched URI */
#include "common/base/alloc.h"
#include "measure.h"

enum { ROUNDS = 5 };

/* It waits only for the last job.  --wait would ask about each, and the answers
 * would take longer than the scheduling. */
#define BRIEF_JOBS                                                             \
    ARGV("sh", "-ec",                                                          \
         "flux job status $(flux submit --cc=1-8000 --urgency=20 -t1m "        \
         "--setattr=system.exec.test.run_duration=1ms true | tail -n1)")

/* A job on each node but 8, and behind those, jobs of 100 sizes that are all
 * too wide to start. */
static void crowd(const char *uri)
{
    setenv("FLUX_URI", uri, 1);
    run_once(ARGV("sh", "-ec",
                  "long=--setattr=system.exec.test.run_duration=1d\n"
                  "nodes=$(flux resource list -s all -no {nnodes})\n"
                  "flux submit --cc=9-$nodes -N1 -t1d $long true\n"
                  "for width in $(seq 9 108); do\n"
                  "    flux submit --cc=1-1000 -N$width -t1h $long true\n"
                  "done"));
}

static bool compare(const char *name, const char *large, const char *small)
{
    return measure(&(struct row){name,
                                 {run_once, BRIEF_JOBS, large},
                                 {run_once, BRIEF_JOBS, small},
                                 ROUNDS,
                                 RATE,
                                 0.5});
}

int main(int argc, char **argv)
{
    const char *uri = getenv("FLUX_URI");

    if (argc < 2 || !uri)
        give_up("sched", "it needs two instances (use 'make bench')");
    AUTO(free) char *small = xstrdup(uri);
    bool met = compare("16,384 nodes, 128: empty queue", argv[1], small);
    crowd(argv[1]);
    crowd(small);
    met = compare("16,384 nodes, 128: 100,000 waiting", argv[1], small) && met;
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
