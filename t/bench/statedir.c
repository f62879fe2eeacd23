/* statedir - what a statedir costs a job, and what a history costs a restart.
 *
 * Run it in an empty folder on a disk, with `flux` and `fill` on PATH; `make
 * bench` does. */
#include "common/base/alloc.h"
#include "measure.h"

#define ENSEMBLE "flux", "submit", "--cc=1-4000", "--wait", "/bin/true"

static const struct row rows[] = {
    {"statedir: 4,000 jobs, against none",
     {run_once, ARGV("flux", "start", "-Sstatedir=ensemble", ENSEMBLE)},
     {run_once, ARGV("flux", "start", ENSEMBLE)},
     11,
     RATE,
     0.7},
    {"statedir: restart, 1,000,000 jobs and 0",
     {run_once, ARGV("flux", "start", "-Sstatedir=full", "true")},
     {run_once, ARGV("flux", "start", "-Sstatedir=empty", "true")},
     51,
     TIME,
     2.0},
};

int main(void)
{
    bool met = measure(&rows[0]);

    run_once(ARGV("fill", "full", "1000000"));
    return measure(&rows[1]) && met ? EXIT_SUCCESS : EXIT_FAILURE;
}
