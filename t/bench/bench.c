/* bench - times each row beside its reference, and prints the ratio.
 *
 * Run it as the initial program of an instance; `make bench` does.  The two
 * sides of a row take turns, so that a busy moment of the machine falls on
 * both.
 *
 * usage: bench [WORD]    only the rows that have WORD in their names */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"

enum { ENSEMBLE_JOBS = 4000 };

#define ARGV(...) ((char *[]){__VA_ARGS__, NULL})
#define HYDRA "mpiexec.hydra", "-n", "1"
#define EXCHANGE(tasks, readers)                                               \
    ARGV("env", "HWLOC_SYNTHETIC=core:160 pu:1", "flux", "start", "-s4",       \
         "flux", "run", "-N4", "-n", tasks, "t/bench/exchange", readers)

static _Noreturn void give_up(const char *program, const char *problem)
{
    fprintf(stderr, "bench: %s: %s\n", program, problem);
    _exit(EXIT_FAILURE);
}

/* in and out are descriptors, or -1 for /dev/null. */
static void start(char *const *argv, int in, int out)
{
    AUTO(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    posix_spawn_file_actions_t actions;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in < 0 ? nothing : in, 0);
    posix_spawn_file_actions_adddup2(&actions, out < 0 ? nothing : out, 1);
    int result = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    if (result != 0)
        give_up(argv[0], strerror(result));
    posix_spawn_file_actions_destroy(&actions);
}

static void reap(const char *program)
{
    int status;

    if (wait(&status) < 0 || status != 0)
        give_up(program, "it failed");
}

/* An open, silent input: hydra can die of SIGPIPE if its input ends just as its
 * task exits. */
static int silence(void)
{
    static int ends[2];

    if (!ends[1] && pipe2(ends, O_CLOEXEC) < 0)
        give_up("pipe", strerror(errno));
    return ends[0];
}

static void run_once(char *const *argv)
{
    start(argv, silence(), -1);
    reap(argv[0]);
}

static void run_into_cat(char *const *argv)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        give_up("pipe", strerror(errno));
    start(argv, silence(), ends[1]);
    start(ARGV("cat"), ends[0], -1);
    close(ends[0]);
    close(ends[1]);
    reap(argv[0]);
    reap(argv[0]);
}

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

struct side {
    void (*run)(char *const *argv); /* NULL if it prints its own time */
    char *const *argv;
};

static const struct row {
    const char *name;
    struct side work, reference;
    int rounds;
    enum { TIME, RATE } ratio_of;
    double target;
} rows[] = {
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
    {"flux submit --cc=1-4000 --wait /bin/true",
     {run_once, ARGV("flux", "submit", "--cc=1-4000", "--wait", "/bin/true")},
     {run_spawn_loop, ARGV("/bin/true")},
     5,
     RATE,
     0.35},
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

static double read_time(char *const *argv)
{
    char text[64] = "";
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        give_up("pipe", strerror(errno));
    start(argv, silence(), ends[1]);
    close(ends[1]);
    reap(argv[0]);
    if (read(ends[0], text, sizeof(text) - 1) <= 0)
        give_up(argv[0], "it printed no time");
    close(ends[0]);
    return strtod(text, NULL);
}

static double time_once(const struct side *side)
{
    double began = clock_steady();

    if (!side->run)
        return read_time(side->argv);
    side->run(side->argv);
    return clock_steady() - began;
}

static int compare(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static double median(double *values, int count)
{
    qsort(values, count, sizeof(*values), compare);
    return values[count / 2];
}

/* Returns whether it met its target. */
static bool measure(const struct row *row)
{
    AUTO(free) double *work = xcalloc(row->rounds, sizeof(double));
    AUTO(free) double *reference = xcalloc(row->rounds, sizeof(double));

    for (int i = 0; i < row->rounds; i++) {
        work[i] = time_once(&row->work);
        reference[i] = time_once(&row->reference);
    }
    double ours = median(work, row->rounds);
    double theirs = median(reference, row->rounds);
    bool rate = row->ratio_of == RATE;
    double ratio = rate ? theirs / ours : ours / theirs;
    bool met = rate ? ratio >= row->target : ratio <= row->target;

    printf("%-41s %8.2f %9.2f  %.2fx %s  %s %.2fx%s\n", row->name, ours * 1e3,
           theirs * 1e3, ratio, rate ? "rate" : "time",
           rate ? ">=" : "<=", row->target, met ? "" : "  MISSED");
    fflush(stdout);
    return met;
}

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
