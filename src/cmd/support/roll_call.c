#include "cmd/support/roll_call.h"

#include <sys/param.h>

#include "cmd/complain.h"
#include "cmd/support/console.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/format/hostlist.h"

enum state { AWAITED, CHECKED_IN, JOINED, FAILED, STATES };

struct roll_call {
    const struct launch_plan *plan;
    enum state *states; /* by rank */
    int size, counts[STATES];
    json_t *cards;
    json_t *machines; /* the first rank that was heard from on each */
    double began;
    bool may_draw, drawn, saw_alias;
};

struct roll_call *roll_call_create(const struct launch_plan *plan)
{
    struct roll_call *roll = xmalloc(sizeof(*roll));
    const char *terminal = getenv("TERM");
    int size = (int)plan->hosts.count;

    *roll = (struct roll_call){
        .plan = plan,
        .states = xcalloc(size, sizeof(*roll->states)),
        .size = size,
        .counts[AWAITED] = size,
        .cards = json_object(),
        .machines = json_object(),
        .began = clock_steady(),
        .may_draw =
            isatty(STDERR_FILENO) && !(terminal && streq(terminal, "dumb")),
    };
    return roll;
}

void roll_call_destroy(struct roll_call *roll)
{
    if (!roll)
        return;
    json_decref(roll->cards);
    json_decref(roll->machines);
    free(roll->states);
    free(roll);
}

static void make_room(struct roll_call *roll)
{
    if (roll->drawn)
        fputs("\r\033[K", stderr);
    roll->drawn = false;
}

void roll_call_erase(struct roll_call *roll)
{
    make_room(roll);
    roll->may_draw = false;
}

static void move(struct roll_call *roll, int rank, enum state state)
{
    roll->counts[roll->states[rank]]--;
    roll->states[rank] = state;
    roll->counts[state]++;
}

/* Whether somebody is running ssh for it, and has no answer yet. */
static bool is_being_called(const struct roll_call *roll, int rank)
{
    int starter = launch_plan_starter(roll->plan, rank);

    if (starter < 0 && rank > 0) /* we wait for rank 0 before we go on */
        starter = 0;
    return roll->states[rank] == AWAITED &&
           (starter < 0 || roll->states[starter] == CHECKED_IN);
}

static bool is_calling_its_parent(const struct roll_call *roll, int rank)
{
    int parent = launch_plan_parent(roll->plan, rank);

    return rank > 0 && roll->states[rank] == CHECKED_IN &&
           (parent == 0 || roll->states[parent] == JOINED);
}

static char *list_hosts(const struct roll_call *roll,
                        bool (*matches)(const struct roll_call *, int))
{
    AUTO(strv) struct strv hosts = {0};

    for (int rank = 0; rank < roll->size; rank++)
        if (matches(roll, rank))
            strv_add(&hosts, roll->plan->hosts.items[rank]);
    return hostlist_encode(hosts.items, hosts.count);
}

void roll_call_draw(struct roll_call *roll)
{
    if (!roll->may_draw)
        return;
    AUTO(free) char *slow = list_hosts(roll, is_being_called);
    AUTO(free) char *text =
        xasprintf("%d of %d hosts are up, waiting for %s",
                  roll->counts[CHECKED_IN], roll->size, slow);
    fprintf(stderr, "\r%.*s\033[K", (console_columns(STDERR_FILENO) ?: 80) - 1,
            text);
    roll->drawn = true;
}

/* A list may have a host under two names, as the lines of /etc/hosts do. */
static void note_machine(struct roll_call *roll, int rank, json_t *card)
{
    const char *machine = json_string_value(json_object_get(card, "machine"));
    json_t *earlier = json_object_get(roll->machines, machine);
    char *const *hosts = roll->plan->hosts.items;

    if (!earlier) {
        json_object_set_new(roll->machines, machine, json_integer(rank));
    } else if (!roll->saw_alias) {
        int other = (int)json_integer_value(earlier);
        roll->saw_alias = true;
        make_room(roll);
        complain("%s and %s are one host, so its cores are offered twice "
                 "(give each host one name)",
                 hosts[MIN(rank, other)], hosts[MAX(rank, other)]);
    }
}

static void note_card(struct roll_call *roll, int rank, json_t *card)
{
    AUTO(free) char *key = xasprintf("%d", rank);

    move(roll, rank, CHECKED_IN);
    json_object_set(roll->cards, key, card);
    note_machine(roll, rank, card);
    if (!roll->plan->verbose)
        return;
    make_room(roll);
    complain("%s checked in as rank %d, pid %d, after %.2fs (%d of %d)",
             roll->plan->hosts.items[rank], rank,
             (int)json_integer_at(card, "pid"), clock_steady() - roll->began,
             roll->counts[CHECKED_IN], roll->size);
}

static void note_failure(struct roll_call *roll, int rank, const char *why)
{
    char *const *hosts = roll->plan->hosts.items;
    int starter = launch_plan_starter(roll->plan, rank);

    make_room(roll);
    if (roll->states[rank] != AWAITED)
        complain("lost the broker on %s: %s", hosts[rank], why);
    else if (starter > 0)
        complain("cannot start a broker on %s, from %s: %s", hosts[rank],
                 hosts[starter], why);
    else
        complain("cannot start a broker on %s: %s", hosts[rank], why);
    move(roll, rank, FAILED);
}

void roll_call_note(struct roll_call *roll, json_t *report)
{
    const char *said = NULL, *failure = NULL;
    json_t *card = NULL;
    int rank, joined = false;

    if (json_unpack(report, "{s:i s?o s?b s?s s?s}", "rank", &rank, "card",
                    &card, "joined", &joined, "said", &said, "failure",
                    &failure) < 0 ||
        rank < 0 || rank >= roll->size)
        return;
    if (said) {
        make_room(roll);
        complain("%s: %s", roll->plan->hosts.items[rank], said);
    } else if (failure) {
        note_failure(roll, rank, failure);
    } else if (card && roll->states[rank] == AWAITED) {
        note_card(roll, rank, card);
    } else if (joined && roll->states[rank] == CHECKED_IN) {
        move(roll, rank, JOINED);
    }
}

bool roll_call_has_failed(const struct roll_call *roll)
{
    return roll->counts[FAILED] > 0;
}

bool roll_call_is_over(const struct roll_call *roll)
{
    if (!roll_call_has_failed(roll))
        return roll->counts[AWAITED] == 0;
    for (int rank = 0; rank < roll->size; rank++)
        if (is_being_called(roll, rank))
            return false;
    return true;
}

json_t *roll_call_cards(const struct roll_call *roll)
{
    return roll->cards;
}

void roll_call_time_out(struct roll_call *roll, double seconds)
{
    AUTO(free) char *silent = list_hosts(roll, is_being_called);
    AUTO(free) char *apart = list_hosts(roll, is_calling_its_parent);
    AUTO(free) char *time = duration_encode(seconds);

    make_room(roll);
    if (*silent)
        complain("no answer from %s within %s (--launch-timeout)", silent,
                 time);
    else if (*apart)
        complain("the broker on %s did not reach its parent within %s "
                 "(--launch-timeout): does a firewall block TCP between hosts?",
                 apart, time);
    else
        complain("the brokers were not ready within %s (--launch-timeout)",
                 time);
}
