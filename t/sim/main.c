/* simulate [FIRST-LAST]  runs those seeds until one fails, and reports in TAP
 * simulate SEED          replays one, and prints all that happens */
#include <math.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/base/process.h"
#include "sim.h"

#define USUAL_SEEDS "1-300"

/* After the last fault, for all that is left to finish. */
#define PATIENCE_S 5000.0

enum { MOST_STEPS = 1000000, REPLAYED_EVERY = 50, SURE_OF_A_BURST = 200 };

struct sim_world sim;

double sim_between(double least, double most)
{
    return least + erand48(sim.random) * (most - least);
}

int sim_pick(int least, int most)
{
    return least + (int)(nrand48(sim.random) % (most - least + 1));
}

double sim_scale(double least, double most)
{
    return least * pow(most / least, sim_between(0, 1));
}

bool sim_chance(double chance)
{
    return sim_between(0, 1) < chance;
}

void randombytes_buf(void *const bytes, const size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = sim_pick(0, UINT8_MAX);
}

void sim_trace(const char *format, ...)
{
    if (!sim.tracing)
        return;
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    printf("%11.6f %s\n", sim.now, text);
}

void sim_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    printf("# at %.6f s, %s\n", sim.now, text);
    _exit(EXIT_FAILURE);
}

static ssize_t trace_stderr(void *cookie, const char *data, size_t size)
{
    sim_trace("stderr: %.*s", (int)size - 1, data);
    return (ssize_t)size;
}

static void draw_world(int seed, bool tracing)
{
    uint64_t mixed = seed * 0x9e3779b97f4a7c15;

    sim = (struct sim_world){.tracing = tracing,
                             .random = {mixed >> 48, mixed >> 32, mixed >> 16}};
    sim.burst = sim_chance(0.15);
    sim.size = sim.burst ? 1 : sim_pick(1, SIM_MOST_NODES);
    sim.fanout = sim_pick(1, 3);
    sim.quorum = sim_chance(0.7) ? sim.size : 1;
    sim.durable = sim.burst || sim_chance(0.8);
    sim.latency_s = sim.burst ? 1e-4 : sim_scale(1e-4, 0.02);
    sim.busy_s = sim.burst ? 0.1 : sim_scale(2, 40);
    sim.duplication = sim_chance(0.5) ? sim_scale(0.01, 0.2) : 0;
    sim_trace("%d nodes, fan-out %d, quorum %d, %s statedir", sim.size,
              sim.fanout, sim.quorum, sim.durable ? "a" : "no");
}

/* Returns when it was over, which any difference between two runs would move.
 */
static double run_seed(int seed, bool tracing)
{
    double troubled_at = 0;

    draw_world(seed, tracing);
    sim.loop = sim_loop_create("user", -1, NULL, NULL);
    sim_nodes_boot();
    sim_user_begin();
    sim_faults_begin();
    for (int steps = 0; !sim.done; steps++) {
        troubled_at = sim.calm ? troubled_at : sim.now;
        if (sim.now > troubled_at + PATIENCE_S || steps == MOST_STEPS)
            sim_user_explain();
        sim_step();
    }
    sim_trace("all is well");
    sim.tracing = false;
    sim_nodes_clear();
    sim_shells_clear();
    sim_disk_clear();
    sim_loop_destroy(sim.loop);
    sim_pipes_clear();
    return sim.now;
}

/* In a process of its own, so that even a crash is known by its seed.  Returns
 * false if it has failed, and leaves that seed in *seed. */
static bool run_seeds(volatile int *seed, int last)
{
    pid_t pid = fork();
    int status = -1;

    if (pid == 0) {
        int first = *seed;
        for (; *seed <= last; ++*seed) {
            double end = run_seed(*seed, false);
            if (*seed % REPLAYED_EVERY == 0 && run_seed(*seed, false) != end)
                sim_fail("a second run of the seed has gone another way");
        }
        if (last - first >= SURE_OF_A_BURST && !sim_disk_has_used_slate())
            sim_fail("no job has started from the slate");
        exit(EXIT_SUCCESS);
    }
    waitpid(pid, &status, 0);
    if (WIFSIGNALED(status))
        printf("# %s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

int main(int argc, char **argv)
{
    static char *no_variables[] = {NULL};
    const char *range = argc > 1 ? argv[1] : USUAL_SEEDS;
    AUTO(idset) struct idset seeds = {0};

    if (argc > 2 || idset_decode(&seeds, range, NULL) < 0 || seeds.size != 1) {
        fprintf(stderr, "usage: %s [SEED | FIRST-LAST]\n", argv[0]);
        return EXIT_FAILURE;
    }
    /* A broker would take ours for a launcher's. */
    environ = no_variables;
    if (sodium_init() < 0) /* or it would draw on the first seed alone */
        return EXIT_FAILURE;
    setlinebuf(stdout);
    stderr =
        fopencookie(NULL, "w", (cookie_io_functions_t){.write = trace_stderr});
    setlinebuf(stderr);
    int last = seeds.ranges->last;
    if (seeds.ranges->first == last) {
        run_seed(last, true);
        return EXIT_SUCCESS;
    }
    int *seed = mmap(NULL, sizeof(*seed), PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *seed = seeds.ranges->first;
    bool good = run_seeds(seed, last);
    if (good)
        printf("ok 1 - every promise holds under the seeds %s\n", range);
    else if (*seed > last)
        printf("not ok 1 - the run as a whole has failed, or leaked\n");
    else
        printf("not ok 1 - seed %d; to replay it: %s %d\n", *seed, argv[0],
               *seed);
    printf("1..1\n");
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
