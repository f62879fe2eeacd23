#include "measure.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"

_Noreturn void give_up(const char *program, const char *problem)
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

void reap(const char *program)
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

void run_once(char *const *argv)
{
    start(argv, silence(), -1);
    reap(argv[0]);
}

void run_into_cat(char *const *argv)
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

double read_number(char *const *argv)
{
    char text[64] = "";
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        give_up("pipe", strerror(errno));
    start(argv, silence(), ends[1]);
    close(ends[1]);
    reap(argv[0]);
    if (read(ends[0], text, sizeof(text) - 1) <= 0)
        give_up(argv[0], "it printed nothing");
    close(ends[0]);
    return strtod(text, NULL);
}

double time_once(const struct side *side)
{
    if (side->uri)
        setenv("FLUX_URI", side->uri, 1);
    if (!side->run)
        return read_number(side->argv);
    double began = clock_steady();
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

bool is_chosen(const char *name)
{
    return strstr(name, getenv("ROW") ?: "");
}

static void record(const struct row *row, double ratio)
{
    const char *path = getenv("BENCH_RESULTS");
    AUTO(file) FILE *file = path && row->aim > 0 ? fopen(path, "ae") : NULL;

    if (file)
        fprintf(file, "%s\t%s\t%g\t%g\t%g\n", row->name,
                row->ratio_of == RATE ? "rate" : "time", ratio, row->target,
                row->aim);
}

bool measure(const struct row *row)
{
    if (!is_chosen(row->name))
        return true;
    AUTO(free) double *work = xcalloc(row->rounds, sizeof(double));
    AUTO(free) double *reference = xcalloc(row->rounds, sizeof(double));
    AUTO(free) double *ratios = xcalloc(row->rounds, sizeof(double));
    bool rate = row->ratio_of == RATE;

    for (int i = 0; i < row->rounds; i++) {
        work[i] = time_once(&row->work);
        reference[i] = time_once(&row->reference);
        ratios[i] = rate ? reference[i] / work[i] : work[i] / reference[i];
    }
    double ours = median(work, row->rounds);
    double theirs = median(reference, row->rounds);
    double ratio = median(ratios, row->rounds);
    bool met = row->target == 0 ||
               (rate ? ratio >= row->target : ratio <= row->target);

    printf("%-50s %9.2f %9.2f %8.*fx %s", row->name, ours * 1e3, theirs * 1e3,
           ratio < 0.1 ? 4 : 2, ratio, rate ? "rate" : "time");
    if (row->target > 0)
        printf("  %s %gx", rate ? ">=" : "<=", row->target);
    puts(met ? "" : "  MISSED");
    fflush(stdout);
    record(row, ratio);
    return met;
}

bool measure_all(const struct row *rows, size_t count)
{
    bool all_met = true;

    for (size_t i = 0; i < count; i++)
        all_met = measure(&rows[i]) && all_met;
    return all_met;
}
