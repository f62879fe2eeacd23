#include "top/feed.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"

/* After each snapshot, changes gather for a while: longer if the broker was
 * slow to answer, since it is then busy. */
#define REST_MIN_S 0.25
#define REST_MAX_S 2.0
enum { REST_PER_WAIT = 4 };

/* Jobs beyond each end of the screen, so that scrolling shows no gap. */
enum { MARGIN = 4, COUNT_MAX = 1000 };

struct feed {
    struct client *client;
    void (*on_news)(void *arg);
    void *arg;
    struct snapshot shown, coming;
    double asked_at; /* by clock_steady; 0 if nothing is coming */
    ev_timer rest;
    bool outdated;
    bool listening;       /* a job-list.outdated is unanswered */
    struct error failure; /* its code is 0 until then */
};

static void snapshot_clear(struct snapshot *snapshot)
{
    json_decref(snapshot->overview);
    json_decref(snapshot->stats);
    free(snapshot->queue);
    *snapshot = (struct snapshot){0};
}

int snapshot_total(const struct snapshot *snapshot, enum list list)
{
    const json_t *states = json_object_get(snapshot->stats, "job_states");

    if (list == LIST_RUNNING)
        return (int)(json_number_at(states, "run") +
                     json_number_at(states, "cleanup"));
    return (int)(json_number_at(states, "depend") +
                 json_number_at(states, "priority") +
                 json_number_at(states, "sched"));
}

json_t *snapshot_job(const struct snapshot *snapshot, enum list list, int index)
{
    const json_t *jobs = json_object_get(
        snapshot->overview, list == LIST_RUNNING ? "running" : "pending");
    int first = snapshot->stretches[list].first;

    return index < first ? NULL : json_array_get(jobs, index - first);
}

static void on_lost(void *arg, const struct error *why)
{
    struct feed *feed = arg;

    if (!feed->failure.code)
        feed->failure = *why;
}

/* NULL if the feed has failed, now or before. */
static json_t *take_answer(struct feed *feed, struct msg *response)
{
    if (feed->failure.code)
        return NULL;
    if (response->errnum == ENOSYS && feed->shown.overview)
        error_set(&feed->failure, ENOSYS, "the instance has shut down");
    else if (response->errnum == ENOSYS)
        error_set(&feed->failure, ENOSYS,
                  "the instance is flux-core's, or that of an Efflux with no "
                  "'flux top'");
    else if (msg_unpack(response, &feed->failure, "{}") == 0)
        return msg_json(response);
    return NULL;
}

static void on_outdated(void *arg, struct msg *response)
{
    struct feed *feed = arg;

    feed->listening = false;
    feed->outdated = true;
    if (response->errnum)
        take_answer(feed, response);
}

static void on_rested(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct feed *feed = timer->data;

    feed->listening = true;
    client_send(
        feed->client,
        msg_request(0, "job-list.outdated",
                    xpack("{s:I}", "version",
                          json_integer_at(feed->shown.overview, "version"))),
        on_outdated, feed);
}

static json_t *stats_of_queue(json_t *stats, const char *name)
{
    json_t *queue;
    size_t index;

    if (!name)
        return stats;
    json_array_foreach (json_object_get(stats, "queues"), index, queue)
        if (streq(json_string_at(queue, "name"), name))
            return queue;
    return NULL;
}

static void publish(struct feed *feed)
{
    struct ev_loop *loop = client_loop(feed->client);
    double waited = clock_steady() - feed->asked_at;

    snapshot_clear(&feed->shown);
    feed->shown = feed->coming;
    feed->coming = (struct snapshot){0};
    feed->asked_at = 0;
    if (!feed->listening && !ev_is_active(&feed->rest)) {
        ev_timer_set(&feed->rest,
                     fmin(fmax(REST_PER_WAIT * waited, REST_MIN_S), REST_MAX_S),
                     0);
        ev_timer_start(loop, &feed->rest);
    }
    feed->on_news(feed->arg);
}

static void on_stats(void *arg, struct msg *response)
{
    struct feed *feed = arg;
    json_t *stats = take_answer(feed, response);

    if (!stats)
        return;
    feed->coming.stats = json_incref(stats_of_queue(stats, feed->coming.queue));
    publish(feed);
}

/* The counts are asked for second, so they are no older than the version. */
static void on_overview(void *arg, struct msg *response)
{
    struct feed *feed = arg;

    feed->coming.overview = json_incref(take_answer(feed, response));
    if (feed->coming.overview)
        client_send(feed->client, msg_request(0, "job-list.job-stats", NULL),
                    on_stats, feed);
}

static json_t *encode_stretch(struct stretch stretch)
{
    return xpack("{s:i s:i}", "first", stretch.first, "count", stretch.count);
}

static void ask(struct feed *feed, const char *queue,
                const struct stretch stretches[LIST_COUNT])
{
    static const char *const attrs[] = {
        "name",       "queue",    "state",       "ntasks",
        "nnodes",     "nodelist", "t_submit",    "t_run",
        "expiration", "duration", "annotations", "dependencies"};
    struct snapshot *coming = &feed->coming;
    json_t *names = json_array();

    for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
        json_array_append_new(names, json_string(attrs[i]));
    for (int i = 0; i < LIST_COUNT; i++)
        coming->stretches[i] =
            (struct stretch){MAX(stretches[i].first - MARGIN, 0),
                             MIN(stretches[i].count + 2 * MARGIN, COUNT_MAX)};
    coming->queue = queue ? xstrdup(queue) : NULL;
    feed->asked_at = clock_steady();
    feed->outdated = false;
    client_send(
        feed->client,
        msg_request(0, "job-list.overview",
                    xpack("{s:o s:o* s:o s:o}", "attrs", names, "queue",
                          queue ? json_text(queue) : NULL, "running",
                          encode_stretch(coming->stretches[LIST_RUNNING]),
                          "pending",
                          encode_stretch(coming->stretches[LIST_PENDING]))),
        on_overview, feed);
}

static bool covers(const struct snapshot *snapshot, const char *queue,
                   const struct stretch stretches[LIST_COUNT])
{
    if (!streq(snapshot->queue ?: "", queue ?: ""))
        return false;
    for (int i = 0; i < LIST_COUNT; i++) {
        struct stretch has = snapshot->stretches[i], wanted = stretches[i];
        int end = MIN(wanted.first + MIN(wanted.count, COUNT_MAX - MARGIN),
                      snapshot_total(snapshot, i));
        if (wanted.first < has.first || end > has.first + has.count)
            return false;
    }
    return true;
}

void feed_want(struct feed *feed, const char *queue,
               const struct stretch stretches[LIST_COUNT])
{
    if (feed->asked_at == 0 &&
        (feed->outdated || !covers(&feed->shown, queue, stretches)))
        ask(feed, queue, stretches);
}

struct feed *feed_open(struct ev_loop *loop, const char *uri,
                       void (*on_news)(void *arg), void *arg, struct error *err)
{
    struct client *client = client_connect_on(loop, uri, err);

    if (!client)
        return NULL;
    struct feed *feed = xmalloc(sizeof(*feed));
    *feed = (struct feed){client, on_news, arg, .outdated = true};
    ev_init(&feed->rest, on_rested);
    feed->rest.data = feed;
    client_on_lost(client, on_lost, feed);
    return feed;
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    ev_timer_stop(client_loop(feed->client), &feed->rest);
    client_destroy(feed->client);
    snapshot_clear(&feed->shown);
    snapshot_clear(&feed->coming);
    free(feed);
}

const struct snapshot *feed_snapshot(const struct feed *feed)
{
    return &feed->shown;
}

const struct error *feed_failure(const struct feed *feed)
{
    return feed->failure.code ? &feed->failure : NULL;
}

double feed_silence(const struct feed *feed)
{
    return feed->asked_at > 0 ? clock_steady() - feed->asked_at : 0;
}
