/* streams.h - what clients follow of a job: its eventlogs, output and input. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct input;
struct step;

/* watch.c: eventlogs, and the other documents of a job. */

void watchers_notify(struct jobs *jobs, struct job *job);

/* claim.c.  All but the first accept NULL. */

struct claim *claim_create(struct jobs *jobs, struct msg *request);
struct claim *claim_ref(struct claim *claim);
void claim_unref(struct claim *claim);
bool claim_stands(const struct claim *claim);

/* output.c */

/* Moves a short output into the job, and ends the streams that are through. */
void output_finish(struct jobs *jobs, struct job *job);
void outputs_settle(struct jobs *jobs); /* after a claim has lapsed */
void outputs_destroy(struct jobs *jobs);

/* How many bytes have come from all of the step's shells. */
int64_t output_received(struct step *step);

/* One of those, counted from 0, has nothing before this offset to send. */
void output_resume(struct step *step, int shell, int64_t offset);

/* With a statedir, a long output has a mark in the store: how much of it is in
 * the spool, and how much of that came from each shell.  The first puts all the
 * output so far behind a mark, and the second takes one in after a restart. */
#define OUTPUT_STATE_PREFIX "jobs.output."
void output_secure(struct jobs *jobs, struct job *job);
void output_restore(struct jobs *jobs, json_t *mark);

/* The job's record is stored, and says it all. */
void output_drop_mark(struct jobs *jobs, json_int_t id);

int on_shell_output(void *self, struct msg *msg, struct error *err);

/* A reader gets the output records from the first on, in pieces that need not
 * be whole ones.  Neither callback may call a reader_ function. */
struct reader_ops {
    void (*take)(void *arg, struct blob *bytes);
    /* The reader is gone after it.  why is NULL if it has had everything. */
    void (*end)(void *arg, const struct error *why);
    bool live;   /* it sees uncaptured terminals, and answers a claim */
    bool so_far; /* it does not wait for more */
};

enum { READER_WINDOW_MAX = 16 << 20 };

/* It gets nothing until it is given credit, which may call back at once.
 * client is the msg_sender of its request, and must outlast it. */
struct reader *reader_create(struct jobs *jobs, struct job *job,
                             const char *client, const struct reader_ops *ops,
                             void *arg);
void reader_credit(struct reader *reader, int64_t bytes);
void reader_cancel(struct reader *reader); /* accepts NULL */

/* The job whose output the client is reading; -1 unless there is just one. */
json_int_t outputs_read_by(struct jobs *jobs, const char *client);

/* How many of the bytes that it has yet to get were there before it. */
int64_t reader_backlog(const struct reader *reader);

/* transcript.c: guest.output.  Each answers the request, now or later. */

int transcript_watch(struct jobs *jobs, struct job *job, struct msg *request,
                     bool so_far);

/* Takes found, the rest of the answer to a job-info.lookup. */
int transcript_look_up(struct jobs *jobs, struct job *job, struct msg *request,
                       json_t *found);

/* input.c */

/* The job's shell options; NULL if it has none. */
const json_t *job_shell_options(const struct job *job);

/* Whether its tasks read what clients write. */
bool job_takes_input(const struct job *job);

/* The job's own tasks have started, or have all exited. */
void input_repeat(struct job *job);
void input_notice_exit(struct job *job);

/* After a restart: a shell has had this much. */
void input_resume(struct jobs *jobs, struct job *job, json_int_t offset,
                  bool eof);

void input_destroy(struct input *input); /* accepts NULL */
