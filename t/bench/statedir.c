/* statedir - what a statedir costs a job, and what a history costs a restart.
 *
 * Run it in an empty folder on a disk, with `flux` and `fill` on PATH; `make
 * bench` does. */
#include "common/base/alloc.h"
#include "measure.h"

#define SUBMIT "flux", "submit", "--cc=1-4000", "--wait"
#define ENSEMBLE SUBMIT, "/bin/true"
#define RETRIED SUBMIT, "--retry=1", "/bin/true"

static const struct row ensembles[] = {
    {"statedir: 4,000 jobs, against none",
     {run_once, ARGV("flux", "start", "-Sstatedir=ensemble", ENSEMBLE)},
     {run_once, ARGV("flux", "start", ENSEMBLE)},
     11,
     RATE,
     0.7},
    /* These two have no shortlist, so each start waits for a sync. */
    {"statedir: the same on 4 brokers",
     {run_once, ARGV("flux", "start", "-s4", "-Sstatedir=four", ENSEMBLE)},
     {run_once, ARGV("flux", "start", "-s4", ENSEMBLE)},
     7,
     RATE},
    {"statedir: the same with --retry",
     {run_once, ARGV("flux", "start", "-Sstatedir=retried", RETRIED)},
     {run_once, ARGV("flux", "start", RETRIED)},
     7,
     RATE},
};

static const struct row restart = {
    "statedir: restart, 1,000,000 jobs and 0",
    {run_once, ARGV("flux", "start", "-Sstatedir=full", "true")},
    {run_once, ARGV("flux", "start", "-Sstatedir=empty", "true")},
    51,
    TIME,
    2.0};

int main(void)
{
    bool met = true;

    for (size_t i = 0; i < ARRAY_SIZE(ensembles); i++)
        met &= measure(&ensembles[i]);
    run_once(ARGV("fill", "full", "1000000"));
    return measure(&restart) && met ? EXIT_SUCCESS : EXIT_FAILURE;
}
