/* faults.c - what goes wrong, and when.
 *
 * Most of the time nothing is under way, so a fault that is due waits for a few
 * more messages, and strikes between two steps of whatever those are part of.
 *
 * Where a seed has one fault, the nodes that it may harm are noted, and jobs on
 * all others must succeed.  Several faults together may harm any. */
#include <math.h>

#include "sim.h"

#define EVERY_NODE (~0U)

static struct {
    int left;
    int fuse; /* messages until the next one; 0 unless that is due */
    double over_at;
    ev_timer timer;
} faults;

static void last_for(double seconds)
{
    faults.over_at = fmax(faults.over_at, sim.now + seconds);
}

/* A silence is sure to cost only time if it is well within the timeout. */
static void harm_if_long(unsigned ranks, double seconds)
{
    last_for(seconds);
    if (seconds > SIM_TIMEOUT_S / 2)
        sim.harmed |= ranks;
}

static void cut_off(unsigned side, double seconds)
{
    for (int a = 0; a < sim.size; a++)
        for (int b = 0; b < sim.size; b++)
            if ((side & 1U << a) && !(side & 1U << b))
                sim_pipes_cut(a, b, sim.now + seconds);
}

static void kill_broker(int rank, double seconds)
{
    const double least_s = 0.2; /* its tasks are dead by then */

    seconds += least_s;
    sim_broker_kill(rank, seconds);
    last_for(seconds);
    if (rank > 0)
        sim.harmed |= 1U << rank;
    else if (seconds > SIM_GRACE_S / 2)
        sim.harmed = EVERY_NODE;
}

static void stop_broker(int rank, double seconds)
{
    sim_broker_stop(rank, seconds);
    harm_if_long(rank > 0 ? 1U << rank : EVERY_NODE, seconds);
}

static void kill_warm_shell(int rank, double seconds)
{
    sim_shells_kill(rank);
    sim.harmed |= 1U << rank;
}

static void kill_job_shell(int rank, double seconds)
{
    sim_tasks_kill_one(rank);
    sim.harmed |= 1U << rank;
}

/* Nobody hears its connections close. */
static void lose_power(int rank, double seconds)
{
    cut_off(1U << rank, seconds);
    kill_broker(rank, seconds);
    kill_warm_shell(rank, seconds);
    if (rank == 0) {
        sim_disk_lose_power();
        harm_if_long(EVERY_NODE, seconds);
    }
}

static void isolate(int rank, double seconds)
{
    cut_off(1U << rank, seconds);
    harm_if_long(rank > 0 ? 1U << rank : EVERY_NODE, seconds);
}

/* A parent gives up a child that it cannot hear, whichever is with rank 0. */
static unsigned with_children(unsigned ranks)
{
    unsigned all = ranks;

    for (int rank = 1; rank < sim.size; rank++)
        if (ranks & 1U << (rank - 1) / sim.fanout)
            all |= 1U << rank;
    return all;
}

static void partition(int rank, double seconds)
{
    unsigned side = sim_pick(0, (1 << sim.size) - 1) & ~1U;

    sim_trace("the ranks in the mask %#x are apart", side);
    cut_off(side, seconds);
    harm_if_long(with_children(side), seconds);
}

static void break_links(int rank, double seconds)
{
    for (int above = 0; above < rank; above++)
        sim_pipes_reset(rank, above);
    sim.harmed |= 1U << rank;
}

static const struct kind {
    const char *name;
    void (*strike)(int rank, double seconds);
    bool needs_statedir; /* on rank 0 */
} kinds[] = {
    {"kill the broker", kill_broker, true},
    {"kill the broker", kill_broker, true},
    {"kill the broker", kill_broker, true},
    {"cut the power", lose_power, true},
    {"stop the broker", stop_broker},
    {"kill the warm shell", kill_warm_shell},
    {"kill a job shell", kill_job_shell},
    {"cut the network", isolate},
    {"split the network", partition},
    {"break the links upward", break_links},
};

static sim_timer_fn on_due;

static void on_calm(struct ev_loop *loop, ev_timer *timer, int events)
{
    sim_trace("the faults are over");
    sim.calm = true;
}

static void on_strike(struct ev_loop *loop, ev_timer *timer, int events)
{
    const struct kind *kind = &kinds[sim_pick(0, ARRAY_SIZE(kinds) - 1)];
    int rank = sim_chance(0.3) ? 0 : sim_pick(0, sim.size - 1);
    double seconds = sim_chance(0.5) ? sim_scale(0.01, SIM_TIMEOUT_S)
                                     : sim_between(0, 1.5 * SIM_GRACE_S);

    faults.fuse = 0;
    if (rank > 0 || sim.durable || !kind->needs_statedir) {
        sim_trace("FAULT: %s, on rank %d, for %.3f s", kind->name, rank,
                  seconds);
        kind->strike(rank, seconds);
    }
    if (--faults.left > 0)
        sim_after(loop, timer, sim_scale(0.01, sim.busy_s), on_due, NULL);
    else
        sim_after(loop, timer, fmax(faults.over_at - sim.now, 0) + 1, on_calm,
                  NULL);
}

static void on_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    faults.fuse = sim.burst ? sim_pick(1, 500) : (int)sim_scale(1, 60);
    sim_after(loop, timer, sim_between(0, SIM_TIMEOUT_S), on_strike, NULL);
}

void sim_faults_note_message(void)
{
    if (faults.fuse > 0 && --faults.fuse == 0)
        sim_after(sim.loop, &faults.timer, 0, on_strike, NULL);
}

void sim_faults_begin(void)
{
    faults.left = sim_chance(0.3) ? 1 : sim_pick(2, 8);
    faults.fuse = 0;
    faults.over_at = 0;
    sim.harmed = faults.left > 1 ? EVERY_NODE : 0;
    sim_after(sim.loop, &faults.timer, sim_between(0, sim.busy_s), on_due,
              NULL);
}
