#include "cmd/support/patience.h"

#include <sys/param.h>

#include "common/format/jobid.h"
#include "common/format/jobstate.h"

#define FIRST_S 2.0
#define LONGEST_S 60.0

/* By the short reason that `flux jobs` shows. */
static const struct obstacle {
    const char *reason, *phrase;
    bool lasting;
} obstacles[] = {
    {"queue is stopped", "its queue to be started", true},
    {"needs a drained node", "a drained node", true},
    {"needs a node that is down", "a node that is down", true},
    {"held", "its hold to be lifted"},
    {NULL, "resources"},
};

static const struct obstacle *find_obstacle(const json_t *job)
{
    static const struct obstacle dependencies = {.phrase = "its dependencies"};
    const char *reason =
        json_string_at(job, "annotations.sched.reason_pending");
    json_int_t state = json_integer_at(job, "state");
    const struct obstacle *obstacle = obstacles;

    if (state != JOB_SCHED)
        return state == JOB_DEPEND ? &dependencies : NULL;
    while (obstacle->reason && !streq(reason, obstacle->reason))
        obstacle++;
    return obstacle;
}

static void on_answer(void *arg, struct msg *response)
{
    struct patience *patience = arg;
    const struct obstacle *obstacle =
        response->errnum
            ? NULL
            : find_obstacle(json_object_get(msg_json(response), "job"));

    if (!obstacle || !ev_is_active(&patience->timer) ||
        obstacle->phrase == patience->told ||
        !(patience->tells_all || obstacle->lasting))
        return;
    patience->told = obstacle->phrase;
    complain("%s is waiting for %s (see 'flux job why %s')",
             JOBID(patience->id), obstacle->phrase, JOBID(patience->id));
}

static void ask(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct patience *patience = timer->data;

    timer->repeat = MIN(2 * timer->repeat, LONGEST_S);
    client_send(patience->client,
                msg_request(RANK_ANY, "job-list.list-id",
                            xpack("{s:I s:[s s]}", "id", patience->id, "attrs",
                                  "state", "annotations")),
                on_answer, patience);
}

void patience_init(struct patience *patience, struct client *client,
                   bool tells_all)
{
    *patience = (struct patience){client, tells_all};
    ev_init(&patience->timer, ask);
    patience->timer.data = patience;
}

void patience_start(struct patience *patience, json_int_t id, bool eager)
{
    struct ev_loop *loop = client_loop(patience->client);

    patience_stop(patience);
    if (!eager && getenv("FLUX_ATTACH_NONINTERACTIVE"))
        return;
    patience->id = id;
    patience->tells_all = patience->tells_all || eager;
    ev_now_update(loop);
    ev_timer_set(&patience->timer, eager ? 0 : FIRST_S, FIRST_S);
    ev_timer_start(loop, &patience->timer);
}

void patience_stop(struct patience *patience)
{
    ev_timer_stop(client_loop(patience->client), &patience->timer);
}
