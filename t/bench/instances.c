/* instances - rows whose every round starts an instance of its own.
 *
 * usage: instances simulated|pmi|python|nesting
 *        instances stock PATH    of flux-core's command */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "measure.h"

#define SIMULATED(flux, batches, jobs)                                         \
    ARGV(flux, "start", "--conf=fake-resources.nnodes=1000", "batches",        \
         batches, jobs)
#define EXCHANGE(tasks, ...)                                                   \
    ARGV("env", "HWLOC_SYNTHETIC=core:160 pu:1", "flux", "start", "-s4",       \
         "flux", "run", "-N4", "-n", tasks, "exchange", __VA_ARGS__)
#define HYDRA_EXCHANGE(tasks, readers)                                         \
    ARGV("mpiexec.hydra", "-n", tasks, "exchange", readers)
#define INSIDE(script) ARGV("flux", "start", "sh", "-ec", script)

// clang-format off

static bool stock(char *flux)
{
    const struct row rows[] = {
        {"flux start true, against flux-core",
         {run_once, ARGV("flux", "start", "true")},
         {run_once, ARGV(flux, "start", "true")},
         5, TIME, 0.025, 0.01},
        {"flux start -s64 true, against flux-core",
         {run_once, ARGV("flux", "start", "-s64", "true")},
         {run_once, ARGV(flux, "start", "-s64", "true")},
         3, TIME, 0.03, 0.01},
        {"simulated jobs, against flux-core",
         {NULL, SIMULATED("flux", "1", "50000")},
         {NULL, SIMULATED(flux, "1", "1000")},
         5, RATE, 200, 1000},
    };
    return measure_all(rows, ARRAY_SIZE(rows));
}

static const struct row simulated[] = {
    {"the last tenth of 200,000, against the first",
     {NULL, SIMULATED("flux", "10", "20000")},
     {NULL, SIMULATED("flux", "1", "20000")},
     5, RATE, 0.85, 1},
};

/* By the clock, most of the time is the tasks' own, and that grows once they are
 * too many for a few cores' caches, under any launcher. */
static const struct row pmi[] = {
    {"PMI, all read all: CPU at 640 tasks, against 64",
     {NULL, EXCHANGE("640", "all", "cpu")},
     {NULL, EXCHANGE("64", "all", "cpu")},
     5, TIME, 1},
    {"PMI, all read one: CPU at 640 tasks, against 64",
     {NULL, EXCHANGE("640", "next", "cpu")},
     {NULL, EXCHANGE("64", "next", "cpu")},
     5, TIME, 1},
    {"PMI, all read all, by the clock",
     {NULL, EXCHANGE("640", "all")},
     {NULL, EXCHANGE("64", "all")},
     3, TIME},
    {"PMI, all read one, by the clock",
     {NULL, EXCHANGE("640", "next")},
     {NULL, EXCHANGE("64", "next")},
     3, TIME},
    {"PMI, all read all, by the clock, under hydra",
     {NULL, HYDRA_EXCHANGE("640", "all")},
     {NULL, HYDRA_EXCHANGE("64", "all")},
     3, TIME},
    {"PMI, all read one, by the clock, under hydra",
     {NULL, HYDRA_EXCHANGE("640", "next")},
     {NULL, HYDRA_EXCHANGE("64", "next")},
     3, TIME},
};

static char executor[] =
    "from flux.job import FluxExecutor, JobspecV1\n"
    "spec = JobspecV1.from_command(['/bin/true'])\n"
    "with FluxExecutor() as pool:\n"
    "    futures = [pool.submit(spec) for _ in range(5000)]\n"
    "assert all(future.result() == 0 for future in futures)\n";

static const struct row python[] = {
    {"FluxExecutor, against flux submit --cc",
     {run_once, ARGV("flux", "start", "flux", "python", "-c", executor)},
     {run_once, INSIDE("flux submit --cc=1-5000 --wait /bin/true")},
     5, RATE, 0.5},
};

static char two_real[] =
    "flux submit --wait --cc=1-2 flux start "
    "flux submit --wait --cc=1-2000 /bin/true";
static char one_real[] =
    "flux submit --wait -c2 flux start "
    "flux submit --wait --cc=1-4000 /bin/true";
static char two_simulated[] =
    "flux submit --wait --cc=1-2 flux start "
    "--conf=fake-resources.nnodes=500 batches 1 50000";

static const struct row nesting[] = {
    {"real jobs: 2 nested instances, against 1",
     {run_once, INSIDE(two_real)},
     {run_once, INSIDE(one_real)},
     5, RATE},
    {"simulated jobs: 2 nested instances, against 1",
     {run_once, INSIDE(two_simulated)},
     {run_once, SIMULATED("flux", "2", "50000")},
     5, RATE},
};

// clang-format on

static bool run_suite(const char *name, char *argument)
{
    if (streq(name, "stock") && argument)
        return stock(argument);
    if (streq(name, "simulated"))
        return measure_all(simulated, ARRAY_SIZE(simulated));
    if (streq(name, "pmi"))
        return measure_all(pmi, ARRAY_SIZE(pmi));
    if (streq(name, "python"))
        return measure_all(python, ARRAY_SIZE(python));
    if (streq(name, "nesting"))
        return measure_all(nesting, ARRAY_SIZE(nesting));
    give_up(name, "there is no such suite");
}

int main(int argc, char **argv)
{
    return argc > 1 && run_suite(argv[1], argv[2]) ? EXIT_SUCCESS
                                                   : EXIT_FAILURE;
}
