/* overhead - what Efflux adds to starting a task, beside the leanest launchers.
 *
 * Run it as the initial program of an instance. */
#include <spawn.h>

#include "common/base/alloc.h"
#include "measure.h"

enum { ENSEMBLE_JOBS = 4000 };

#define HYDRA "mpiexec.hydra", "-n", "1"

/* The least that any launcher could do, with one child for each core. */
static void run_spawn_loop(char *const *argv)
{
    int cores = (int)strtol(argv[1], NULL, 10);
    pid_t pid;

    for (int i = 0; i < ENSEMBLE_JOBS + cores; i++) {
        if (i >= cores)
            reap(argv[0]);
        if (i < ENSEMBLE_JOBS &&
            posix_spawn(&pid, argv[0], NULL, NULL, ARGV(argv[0]), environ) != 0)
            give_up(argv[0], "cannot start it");
    }
}

int main(void)
{
    AUTO(free) char *cores = xasprintf(
        "%g", read_number(ARGV("flux", "resource", "list", "-no", "{ncores}")));
    // clang-format off
    const struct row rows[] = {
        {"flux run /bin/true, against hydra",
         {run_once, ARGV("flux", "run", "/bin/true")},
         {run_once, ARGV(HYDRA, "/bin/true")},
         501, TIME, 0.6, 0.3},
        {"flux start true, against hydra",
         {run_once, ARGV("flux", "start", "true")},
         {run_once, ARGV(HYDRA, "true")},
         101, TIME, 6},
        {"flux alloc -n1 /bin/true, against hydra",
         {run_once, ARGV("flux", "alloc", "-n1", "/bin/true")},
         {run_once, ARGV(HYDRA, "/bin/true")},
         101, TIME, 4, 2},
        {"4,000 real jobs, against a posix_spawn loop",
         {run_once, ARGV("flux", "submit", "--cc=1-4000", "--wait", "/bin/true")},
         {run_spawn_loop, ARGV("/bin/true", cores)},
         11, RATE, 0.5, 0.85},
        {"169 MB of output, against hydra",
         {run_into_cat, ARGV("flux", "run", "seq", "20000000")},
         {run_into_cat, ARGV(HYDRA, "seq", "20000000")},
         9, RATE, 0.6, 1},
        {"two ranks of MPICH, against its mpiexec",
         {run_once, ARGV("flux", "run", "-n2", "hello.mpich")},
         {run_once, ARGV("mpiexec.hydra", "-n", "2", "hello.mpich")},
         101, TIME, 1, 0.95},
        {"two ranks of Open MPI, against its mpiexec",
         {run_once, ARGV("flux", "run", "-n2", "hello.openmpi")},
         {run_once, ARGV("mpiexec.openmpi", "--allow-run-as-root", "-n", "2",
                         "hello.openmpi")},
         21, TIME, 1, 0.85},
    };
    // clang-format on

    return measure_all(rows, ARRAY_SIZE(rows)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
