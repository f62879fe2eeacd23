#include "broker/ration.h"

#include <utlist.h>

#include "common/base/alloc.h"

enum direction { IN, OUT, DIRECTIONS };

static const size_t budget_bytes[DIRECTIONS] = {128 << 20, 256 << 20};

/* Anyone may hold this much, which is about what its socket does. */
enum { FREE_BYTES = 64 << 10 };

#define PATIENCE_SECONDS 2.0

struct share {
    struct ration *ration;
    struct channel *channel;
    struct flow {
        size_t bytes;
        double moved; /* when the client last did its part */
    } flows[DIRECTIONS];
    bool waiting; /* for its turn to finish a message */
    bool piling;  /* more was sent to it when it was already far behind */
    struct share *prev, *next;
};

struct ration {
    struct ev_loop *loop;
    struct share *shares; /* the newest first */
    size_t bytes[DIRECTIONS];
    struct share *finisher; /* is read even beyond the budget */
    size_t waiting;
    ev_timer patrol;
};

static bool is_spent(const struct ration *ration, enum direction direction)
{
    return ration->bytes[direction] > budget_bytes[direction];
}

static void set_waiting(struct share *share, bool waiting)
{
    share->ration->waiting += (size_t)(waiting - share->waiting);
    share->waiting = waiting;
    share->flows[IN].moved = ev_time();
    channel_pause(share->channel, waiting);
}

/* The newest goes first, so it need not outwait a crowd that has stopped. */
static void give_turns(struct ration *ration)
{
    for (struct share *share = ration->shares;
         share && ration->waiting &&
         !(ration->finisher && is_spent(ration, IN));
         share = share->next) {
        if (!share->waiting)
            continue;
        set_waiting(share, false);
        if (is_spent(ration, IN))
            ration->finisher = share;
    }
}

static void count(struct share *share, enum direction direction, size_t bytes)
{
    share->ration->bytes[direction] += bytes - share->flows[direction].bytes;
    share->flows[direction].bytes = bytes;
}

static void evict(struct share *share, enum direction direction)
{
    static const struct error reasons[] = {
        [IN] = {ENOBUFS, "it stopped in the middle of a large message"},
        [OUT] = {ENOBUFS, "it does not read what it asked for"}};

    channel_abort(share->channel, &reasons[direction]);
    count(share, direction, 0);
    share->piling = false;
}

static bool has_stopped(const struct share *share, enum direction way,
                        double now)
{
    const struct flow *flow = &share->flows[way];

    if (flow->bytes <= FREE_BYTES || now - flow->moved < PATIENCE_SECONDS)
        return false;
    if (way == OUT)
        return true;
    /* It may be we who have stopped reading. */
    return !share->waiting && (share->flows[OUT].bytes <= RATION_BEHIND_BYTES ||
                               has_stopped(share, OUT, now));
}

static void on_patrol(struct ev_loop *loop, ev_timer *patrol, int events)
{
    struct ration *ration = patrol->data;
    struct share *share;

    for (enum direction way = IN; way < DIRECTIONS; way++)
        DL_FOREACH (ration->shares, share)
            if (is_spent(ration, way) && has_stopped(share, way, ev_now(loop)))
                evict(share, way);
    if (!is_spent(ration, IN) && !is_spent(ration, OUT))
        ev_timer_stop(loop, patrol);
}

static void update_input(struct share *share)
{
    struct ration *ration = share->ration;
    size_t before = share->flows[IN].bytes,
           now = channel_unread(share->channel);

    if (now == before)
        return;
    count(share, IN, now);
    share->flows[IN].moved = ev_time();
    if (now < before) {
        if (ration->finisher == share)
            ration->finisher = NULL;
        give_turns(ration);
    } else if (is_spent(ration, IN) && now > FREE_BYTES) {
        if (!ration->finisher)
            ration->finisher = share;
        if (ration->finisher != share)
            set_waiting(share, true);
    }
}

/* Events and streams do not wait for a reader, so nor can we for the patrol. */
static void evict_most_idle_pile(struct share *one)
{
    struct share *share, *worst = one;

    DL_FOREACH (one->ration->shares, share)
        if (share->piling && share->flows[OUT].moved < worst->flows[OUT].moved)
            worst = share;
    evict(worst, OUT);
}

static void update_output(struct share *share)
{
    size_t before = share->flows[OUT].bytes,
           now = channel_unsent(share->channel);

    count(share, OUT, now);
    if (now < before || (before == 0 && now > 0))
        share->flows[OUT].moved = ev_time();
    if (now <= RATION_BEHIND_BYTES)
        share->piling = false;
    if (now > before && before > RATION_BEHIND_BYTES) {
        share->piling = true;
        if (is_spent(share->ration, OUT))
            evict_most_idle_pile(share);
    }
}

void share_update(struct share *share)
{
    struct ration *ration = share->ration;

    update_input(share);
    update_output(share);
    if (is_spent(ration, IN) || is_spent(ration, OUT))
        ev_timer_start(ration->loop, &ration->patrol);
}

struct share *share_create(struct ration *ration, struct channel *channel)
{
    struct share *share = xmalloc(sizeof(*share));

    *share = (struct share){ration, channel};
    DL_PREPEND(ration->shares, share);
    return share;
}

void share_destroy(struct share *share)
{
    struct ration *ration = share->ration;

    count(share, IN, 0);
    count(share, OUT, 0);
    ration->waiting -= share->waiting;
    if (ration->finisher == share)
        ration->finisher = NULL;
    DL_DELETE(ration->shares, share);
    free(share);
    give_turns(ration);
}

struct ration *ration_create(struct ev_loop *loop)
{
    struct ration *ration = xcalloc(1, sizeof(*ration));

    ration->loop = loop;
    ev_timer_init(&ration->patrol, on_patrol, 0, PATIENCE_SECONDS / 8);
    /* After the sockets, or our own slowness would pass for the clients'. */
    ev_set_priority(&ration->patrol, EV_MINPRI);
    ration->patrol.data = ration;
    return ration;
}

void ration_destroy(struct ration *ration)
{
    ev_timer_stop(ration->loop, &ration->patrol);
    free(ration);
}
