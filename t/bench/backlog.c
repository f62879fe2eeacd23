/* backlog - what a long history and a long queue cost.
 *
 * Run it as the initial program of an instance; `make bench` does.
 *
 * usage: backlog        the queue, in a new instance
 *        backlog URI    the history: this instance has one job on record, and
 *                       the other has 100,000 */
#include <math.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "measure.h"

enum { QUEUED = 200000, MOST_BYTES = 1000, MOST_LISTING_MS = 1500 };

/* In decimal. */
static char *first_job(const char *uri)
{
    setenv("FLUX_URI", uri, 1);
    return xasprintf("%.0f",
                     read_number(SHELL("flux job last '[-1:]' | flux job id")));
}

static bool measure_history(const char *full, const char *fresh)
{
    AUTO(free) char *lone = first_job(fresh), *oldest = first_job(full);
    const struct row rows[] = {
        {"100,000 on record: flux jobs",
         {run_once, ARGV("flux", "jobs"), full},
         {run_once, ARGV("flux", "jobs"), fresh},
         301,
         TIME,
         1.2},
        {"100,000 on record: flux jobs ID",
         {run_once, ARGV("flux", "jobs", oldest), full},
         {run_once, ARGV("flux", "jobs", lone), fresh},
         301,
         TIME,
         1.2},
        {"100,000 on record: flux jobs --stats",
         {run_once, ARGV("flux", "jobs", "--stats"), full},
         {run_once, ARGV("flux", "jobs", "--stats"), fresh},
         301,
         TIME,
         1.2},
        {"100,000 on record: flux jobs -f failed",
         {run_once, ARGV("flux", "jobs", "-f", "failed"), full},
         {run_once, ARGV("flux", "jobs", "-f", "failed"), fresh},
         301,
         TIME,
         1.2},
        {"100,000 on record: flux run /bin/true",
         {run_once, ARGV("flux", "run", "/bin/true"), full},
         {run_once, ARGV("flux", "run", "/bin/true"), fresh},
         301,
         TIME,
         1.2},
    };

    return measure_all(rows, ARRAY_SIZE(rows));
}

static bool report(const char *name, double value, const char *unit, int most)
{
    printf("%-50s %9.0f %-24s  <= %d%s\n", name, value, unit, most,
           value <= most ? "" : "  MISSED");
    fflush(stdout);
    return value <= most;
}

static double broker_bytes(void)
{
    return 1024 *
           read_number(SHELL("ps -o rss= -p \"$(flux getattr broker.pid)\""));
}

static bool measure_queue(const char *uri)
{
    AUTO(free) char *copies = xasprintf("--cc=1-%d", QUEUED);
    struct side listing = {run_once, ARGV("flux", "jobs", "--count=0")};
    double best = INFINITY;

    setenv("FLUX_URI", uri, 1);
    run_once(
        ARGV("flux", "submit", "-N1", "--wait-event=start", "sleep", "inf"));
    double before = broker_bytes();
    run_once(ARGV("flux", "submit", copies, "/bin/true"));
    bool small =
        report("200,000 queued: the broker's growth",
               (broker_bytes() - before) / QUEUED, "bytes a job", MOST_BYTES);
    for (int i = 0; i < 3; i++)
        best = fmin(best, time_once(&listing));
    return report("200,000 queued: flux jobs --count=0", best * 1e3,
                  "ms, the best of 3", MOST_LISTING_MS) &&
           small;
}

int main(int argc, char **argv)
{
    const char *uri = getenv("FLUX_URI");

    if (!uri)
        give_up("backlog", "it needs an instance (use 'make bench')");
    AUTO(free) char *fresh = xstrdup(uri);
    bool met =
        argc > 1 ? measure_history(argv[1], fresh) : measure_queue(fresh);
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
