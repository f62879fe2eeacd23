/* workload - utilisation and waiting time, with and without backfill.
 *
 * It drives the scheduler with a seeded mix of jobs and a simulated clock, so
 * its figures are the same on any machine. */
#include <limits.h>
#include <math.h>

#include "common/base/alloc.h"
#include "common/format/jobstate.h"
#include "measure.h"
#include "modules/sched/scheduler.h"

enum { NODES = 128, CORES = 32, JOBS = 10000 };

#define LOAD 0.9 /* the work that arrives, over what the nodes could do */

static struct job {
    struct demand demand;
    double arrival, runtime, start;
} jobs[JOBS]; /* by id */

struct simulation {
    double now;
    struct idset running;
};

/* From least to most, with each power of two as likely as the next. */
static double pick_scale(unsigned short *seed, double least, double most)
{
    return least * pow(most / least, erand48(seed));
}

static double core_seconds(const struct job *job)
{
    const struct demand *demand = &job->demand;

    return job->runtime *
           (demand->exclusive ? demand->nodes * CORES : demand->slots);
}

static void make_jobs(void)
{
    unsigned short seed[3] = {0x4566, 0x666c, 0x7578};
    double work = 0, clock = 0;

    for (struct job *job = jobs; job < jobs + JOBS; job++) {
        job->demand = (struct demand){.slots = 1, .cores = 1};
        if ((job->demand.exclusive = erand48(seed) < 0.4))
            job->demand.nodes = (int)pick_scale(seed, 1, NODES + 1);
        else
            job->demand.slots = (int)pick_scale(seed, 1, CORES + 1);
        job->runtime = pick_scale(seed, 60, 8 * 3600);
        job->demand.duration = job->runtime * pick_scale(seed, 1, 4);
        job->arrival = clock -= log(1 - erand48(seed));
        work += core_seconds(job);
    }
    for (struct job *job = jobs; job < jobs + JOBS; job++)
        job->arrival *= work / (LOAD * NODES * CORES) / clock;
}

static struct pool *make_pool(void)
{
    AUTO(json) json_t *graph = xpack("{s:[s] s:[] s:[] s:b}", "cores", "0",
                                     "domains", "gpus", "simulated", true);
    AUTO(idset) struct idset cores = {0}, ranks = {0};
    struct pool *pool = pool_create(NODES);
    struct error err;

    idset_add_range(&cores, 0, CORES - 1);
    idset_add_range(&ranks, 0, NODES - 1);
    IDSET_FOREACH (rank, &ranks)
        if (pool_add_node(pool, &(struct rset_node){rank, "n", cores}, graph,
                          &err) < 0)
            give_up("workload", err.text);
    pool_set_up(pool, &ranks);
    return pool;
}

static void on_start(void *arg, json_int_t id, const struct rset *taken)
{
    struct simulation *simulation = arg;

    jobs[id].start = simulation->now;
    idset_add(&simulation->running, (int)id);
}

static void on_deny(void *arg, json_int_t id, const char *why)
{
    give_up("workload", why);
}

static void on_estimate(void *arg, json_int_t id, double when)
{
}

static double end_of(int id)
{
    return id == IDSET_NONE ? INFINITY : jobs[id].start + jobs[id].runtime;
}

static int next_to_end(const struct idset *running)
{
    int first = IDSET_NONE;

    IDSET_FOREACH (id, running)
        if (end_of(id) < end_of(first))
            first = id;
    return first;
}

/* Returns when the last job ends. */
static double simulate(int depth)
{
    AUTO(pool) struct pool *pool = make_pool();
    struct simulation simulation = {0};
    struct scheduler *scheduler = scheduler_create(
        pool, (struct scheduler_hooks){on_start, on_deny, NULL, on_estimate,
                                       &simulation});

    scheduler_set_depth(scheduler, depth);
    for (int arrived = 0, ended = 0; ended < JOBS;) {
        int id = next_to_end(&simulation.running);
        if (arrived < JOBS && jobs[arrived].arrival < end_of(id)) {
            simulation.now = jobs[arrived].arrival;
            scheduler_add(scheduler, arrived,
                          &(struct order){jobs[arrived].demand, NULL, "",
                                          URGENCY_DEFAULT});
            arrived++;
        } else {
            simulation.now = end_of(id);
            idset_remove(&simulation.running, id);
            scheduler_release(scheduler, id);
            ended++;
        }
        scheduler_run(scheduler, simulation.now, INT_MAX);
    }
    scheduler_destroy(scheduler);
    idset_clear(&simulation.running);
    return simulation.now;
}

static void report(const char *name, int depth)
{
    double end = simulate(depth), work = 0, waited = 0, longest = 0;

    for (const struct job *job = jobs; job < jobs + JOBS; job++) {
        work += core_seconds(job);
        waited += job->start - job->arrival;
        longest = fmax(longest, job->start - job->arrival);
    }
    printf("%-50s %.1f%% used; waits of %.1f h on average, %.1f h at most\n",
           name, 100 * work / (end * NODES * CORES), waited / JOBS / 3600,
           longest / 3600);
}

int main(void)
{
    make_jobs();
    report("mixed workload: with backfill", SCHEDULER_DEPTH);
    report("mixed workload: first come, first served", 0);
    return EXIT_SUCCESS;
}
