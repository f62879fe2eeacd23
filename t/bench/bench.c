/* bench - times each row beside its reference, and prints the ratio.
 *
 * Run it as the initial program of an instance; `make bench` does.
 *
 * usage: bench [WORD]    only the rows that have WORD in their names */
#include <spawn.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "measure.h"

enum { ENSEMBLE_JOBS = 4000 };

#define HYDRA "mpiexec.hydra", "-n", "1"
#define EXCHANGE(tasks, readers)                                               \
    ARGV("env", "HWLOC_SYNTHETIC=core:160 pu:1", "flux", "start", "-s4",       \
         "flux", "run", "-N4", "-n", tasks, "t/bench/exchange", readers)

/* The least that any launcher could do, with one child for each core. */
static void run_spawn_loop(char *const *argv)
{
    const char *text = getenv("BENCH_CORES");
    if (!text)
        give_up("BENCH_CORES", "it is not set (use 'make bench')");
    int cores = (int)strtol(text, NULL, 10);
    pid_t pid;

    for (int i = 0; i < ENSEMBLE_JOBS + cores; i++) {
        if (i >= cores)
            reap(argv[0]);
        if (i < ENSEMBLE_JOBS &&
            posix_spawn(&pid, argv[0], NULL, NULL, argv, environ) != 0)
            give_up(argv[0], "cannot start it");
    }
}

static const char executor_script[] =
    "from flux.job import FluxExecutor, JobspecV1\n"
    "spec = JobspecV1.from_command(['/bin/true'])\n"
    "with FluxExecutor() as pool:\n"
    "    futures = [pool.submit(spec) for _ in range(5000)]\n"
    "assert all(future.result() == 0 for future in futures)\n";

static const struct row rows[] = {
    {"flux run /bin/true",
     {run_once, ARGV("flux", "run", "/bin/true")},
     {run_once, ARGV(HYDRA, "/bin/true")},
     301,
     TIME,
     1.0},
    {"flux start true",
     {run_once, ARGV("flux", "start", "true")},
     {run_once, ARGV(HYDRA, "/bin/true")},
     101,
     TIME,
     6.0},
    {"flux alloc -n1 true",
     {run_once, ARGV("flux", "alloc", "-n1", "true")},
     {run_once, ARGV(HYDRA, "true")},
     101,
     TIME,
     5.0},
    {"flux submit --cc=1-4000 --wait /bin/true",
     {run_once, ARGV("flux", "submit", "--cc=1-4000", "--wait", "/bin/true")},
     {run_spawn_loop, ARGV("/bin/true")},
     5,
     RATE,
     0.35},
    {"FluxExecutor, 5,000 of /bin/true",
     {run_once, ARGV("flux", "python", "-c", (char *)executor_script)},
     {run_once, ARGV("flux", "submit", "--cc=1-5000", "--wait", "/bin/true")},
     5,
     RATE,
     0.5},
    {"flux run seq 20000000 | cat",
     {run_into_cat, ARGV("flux", "run", "seq", "20000000")},
     {run_into_cat, ARGV(HYDRA, "seq", "20000000")},
     5,
     RATE,
     0.4},
    {"flux run -n2 mpi-hello, on MPICH",
     {run_once, ARGV("flux", "run", "-n2", "t/bench/hello.mpich")},
     {run_once, ARGV("mpiexec.hydra", "-n", "2", "t/bench/hello.mpich")},
     101,
     TIME,
     1.0},
    {"flux run -n2 mpi-hello, on Open MPI",
     {run_once, ARGV("flux", "run", "-n2", "t/bench/hello.openmpi")},
     {run_once, ARGV("mpiexec.openmpi", "--allow-run-as-root", "-n", "2",
                     "t/bench/hello.openmpi")},
     31,
     TIME,
     1.0},
    {"PMI exchange, all read all: 640 tasks, 64",
     {NULL, EXCHANGE("640", "all")},
     {NULL, EXCHANGE("64", "all")},
     3,
     TIME,
     1.0},
    {"PMI exchange, all read one: 640 tasks, 64",
     {NULL, EXCHANGE("640", "next")},
     {NULL, EXCHANGE("64", "next")},
     5,
     TIME,
     1.0},
};

int main(int argc, char **argv)
{
    bool all_met = true;

    printf("%-41s %8s %9s  %-10s  %s\n", "work (medians, in ms)", "Efflux",
           "reference", "ratio", "target");
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        if (argc < 2 || strstr(rows[i].name, argv[1]))
            all_met = measure(&rows[i]) && all_met;
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
