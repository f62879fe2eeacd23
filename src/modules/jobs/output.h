/* output.h - the parts of a job's output, for each other.  streams.h has what
 * the rest of the module sees. */
#pragma once

#include "common/base/buffer.h"
#include "modules/jobs/jobs.h"

/* Up to this much goes into the job's record, and not into a spool. */
enum { SHORT_BYTES = 4 << 10 };

struct chunk {
    struct output *output;
    struct blob *bytes;
    int shell;
    struct call *spooling; /* while the store has it */
    int64_t spool_end;     /* the size of the spool with this chunk in it */
    int unread;            /* by how many readers */
    bool placed;           /* it is spooled, or never will be */
    bool unstored;
    bool uncaptured, seen;
    struct chunk *prev, *next;
};

/* What one shell has sent, and how much of that has left memory. */
struct source {
    struct exec_key key;
    int rank;
    int64_t window;
    int64_t received, released, credited;
    int64_t hurried; /* what it had sent when we last hurried the store */
    int64_t marked;  /* with a statedir: what it had sent as of the last mark */
    int64_t stored;  /* what it has been told that it may forget */
};

struct reader {
    struct output *output;
    const struct reader_ops *ops;
    void *arg;
    const char *client;
    json_int_t window;
    int64_t backlog;     /* what is left of the bytes that came before it */
    struct blob *missed; /* to follow the replay */
    int64_t replayed, replay_end;
    struct call *replaying;
    struct chunk *next_chunk; /* NULL if it has had them all */
    struct reader *prev, *next;
};

struct output {
    json_int_t id;
    struct jobs *jobs;
    struct chunk *chunks;
    struct reader *readers;
    struct claim *claim; /* until the first live reader comes */
    struct buffer missed;
    struct source *sources;
    int nsources;
    int64_t size, limit;
    int64_t spooled;    /* bytes sent to the store */
    int64_t replayable; /* of those, how many are no longer in memory */
    bool is_long;       /* it will not go into the job's record */
    bool full;          /* the spool takes no more */
    bool finished;
    json_t *restored;     /* the mark that an earlier instance left; or NULL */
    struct call *marking; /* while the store has ours */
    bool mark_due;
    UT_hash_handle hh;
};

/* output.c */

struct output *output_find(struct jobs *jobs, json_int_t id); /* or NULL */
struct output *output_get(struct jobs *jobs, struct job *job);
struct chunk *output_add_chunk(struct output *output, struct blob *bytes,
                               int shell);
void output_spool(struct output *output, struct chunk *chunk);
struct blob *output_take_missed(struct output *output);
void output_settle(struct output *output);

/* output_readers.c */

void reader_serve(struct reader *reader);

/* output_sources.c */

/* The chunk has left memory. */
void source_credit(struct output *output, const struct chunk *chunk);
