/* feed.h - what one instance is doing, kept up to date.
 *
 * It holds only the jobs that are wanted.  The broker says when they may have
 * changed, and in between nothing is asked. */
#pragma once

#include "common/message/client.h"

enum list { LIST_RUNNING, LIST_PENDING, LIST_COUNT };

struct stretch {
    int first, count;
};

/* One moment.  Its JSON is NULL until the first answer. */
struct snapshot {
    json_t *overview; /* the answer to job-list.overview */
    json_t *stats;    /* to job-list.job-stats, for the queue */
    char *queue;      /* NULL for all */
    struct stretch stretches[LIST_COUNT];
};

/* How many jobs the whole list has. */
int snapshot_total(const struct snapshot *snapshot, enum list list);

/* The attributes of the job at that place in it, if that was fetched. */
json_t *snapshot_job(const struct snapshot *snapshot, enum list list,
                     int index);

struct feed;

/* Blocks until the broker admits us.  Each new snapshot calls on_news. */
struct feed *feed_open(struct ev_loop *loop, const char *uri,
                       void (*on_news)(void *arg), void *arg,
                       struct error *err);
void feed_close(struct feed *feed); /* accepts NULL */

/* Asks for a new snapshot if this one is outdated, or does not cover these.
 * Call it at each turn of the loop while somebody looks; queue may be NULL. */
void feed_want(struct feed *feed, const char *queue,
               const struct stretch stretches[LIST_COUNT]);

/* Borrowed until the loop runs again. */
const struct snapshot *feed_snapshot(const struct feed *feed);

/* Why it has ended, or NULL. */
const struct error *feed_failure(const struct feed *feed);

/* For how many seconds the broker has owed an answer. */
double feed_silence(const struct feed *feed);

static inline json_int_t id_of(const json_t *job)
{
    return json_integer_at(job, "id");
}
