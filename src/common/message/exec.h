/* exec.h - the protocol between rank 0 and the shells of a job.
 *
 * A job runs as one or more steps, each with shells of its own.  Step 0 is the
 * job's tasks, and any other is what they have spawned on its unused cores.
 *
 * Every message about a step is a notice with the job's "id" and "attempt", and
 * "step" if that is not 0.  It may be repeated without harm: sets of ranks are
 * united, bytes carry offsets, and orders a "sequence".  Rank 0 draws those,
 * and tickets, from one counter that rises across restarts.  A warm shell may
 * outlive an upgrade, so this protocol can only be added to.
 *
 * Down the tree, fanned out by their "ranks", to the warm shell and on to the
 * job's shell:
 *
 *     exec.start    sequence, ticket, name, R, nnodes, cc; the jobspec is the
 *                   bulk.  The ticket is the step's own number.  Brokers and
 *                   shells drop one whose sequence is not the highest yet.
 *     exec.signal   signum: send it to the tasks
 *     exec.stop     signum: send it, and kill whatever is left soon after;
 *                   note, optional, says why; cause, optional, is the payload
 *                   of a job-exec.exception, for the warm shell to keep
 *     exec.expiration  expiration: the new time limit's end, or 0 for none
 *     exec.input    offset, eof, and tasks if not all; the bytes are the bulk.
 *                   What is missing before "from" will never come.
 *     exec.resize   rows, columns: of the interactive task's terminal
 *     exec.credit   offset: output up to here has left rank 0's memory
 *     exec.stored   offset: and up to here it is in the statedir
 *     exec.release  barrier: all have reached it; their data is the bulk
 *     exec.warn     what an exec.departed said
 *     exec.forget   the job's result is in the store
 *
 * Up the tree, where each broker merges those of its "ranks" into one:
 *
 *     exec.started
 *     exec.barrier  barrier, its number, and protocol; the data is the bulk
 *     exec.departed barrier, the first that a task has left unfinished; note
 *                   and code, of the exception if another enters it.  Only
 *                   the lowest so far is passed on.
 *     exec.exited   an exec_result
 *
 * Straight to the jobs module on rank 0:
 *
 *     job-exec.output     shell, offset; output records are the bulk
 *     job-exec.consumed   rank, fastest, slowest: offsets in the input
 *     job-exec.exception  type, note, code; delay, in seconds, is optional.  If
 *                         tasks may live on: lost, their ranks; and dying, if
 *                         they are being killed.  final, if no attempt is to
 *                         follow
 *
 * Between a shell and the step's first, which writes its shared output files:
 *
 *     exec.write    shell, offset, eof; output records are the bulk
 *     exec.written  offset: the file has them up to here
 *
 * "shell" counts the step's nodes from 0.
 *
 * Whenever ranks have joined the tree, at first or again, rank 0 sends:
 *
 *     exec.sync     to those: sequence, lease; with a statedir, instance, grace
 *     exec.start    of each step that has any of them, to all of its ranks,
 *                   with a new "round"; and stopping, if it is not to begin.
 *                   Its latest orders follow.
 *     exec.prune    to those: end and forget any step that has had no start
 *                   since this sequence, but for the ids in "ending"; confirm.
 *                   A shell that was busy at the sync begins no step before.
 *
 * Brokers merge each round afresh, and only the latest can end the step.
 * Shells send again what they have kept, and merged news has the round and,
 * where it can, its "time".  They also send:
 *
 *     job-exec.resume  rank, input, eof; output, the offset that it resumes at
 *     job-exec.pruned  rank, sequence: if asked to confirm, once that is done
 *
 * A step that rank 0 has stopped, pruned or kept from beginning answers a
 * repeated start with an exception, since that decision may not have been
 * stored.
 *
 * While any step runs, rank 0 renews the nodes' leases with exec.pulse.
 *
 * The request exec.ask, to one broker, puts a "question" to a step's shell
 * there.  That gets it as ask.QUESTION with a "ticket", and returns
 *
 *     exec.answer   ticket, and answer (with any bulk) or errnum and error */
#pragma once

#include "common/message/msg.h"

struct exec_key {
    json_int_t id, attempt, step;
};

enum {
    /* Input is sent this far ahead of the task that has read most of it... */
    EXEC_INPUT_WINDOW = 1 << 20,
    /* ...and no further than this ahead of the one that has read least. */
    EXEC_INPUT_BACKLOG = 256 << 20,
    /* The most that one barrier can exchange. */
    EXEC_BARRIER_MAX = 48 << 20,
};

#define EXEC_BARRIER_TOO_LARGE                                                 \
    "a PMI exchange is too large (the limit is 48 MiB)"

#define EXEC_BARRIER_MIXED                                                     \
    "some tasks are in a PMI barrier and others in a PMIx fence, so neither "  \
    "can finish (are they built with different MPIs?)"

/* How some tasks ended, and what they used with their descendants. */
struct exec_result {
    int code;           /* the highest */
    json_int_t max_rss; /* in bytes: of the largest process */
    double cpu_time;    /* in seconds: the sum */
    json_int_t output;  /* the bytes of it that were sent */
    double time;        /* when the last ended; 0 means just now */
};

json_t *exec_result_encode(struct exec_result result);
int exec_result_decode(struct exec_result *result, struct msg *msg,
                       struct error *err);
void exec_result_merge(struct exec_result *whole, struct exec_result part);

/* How much output a shell may send beyond its credit. */
int64_t exec_output_window(int nnodes);

/* A notice for the job.  Takes json, which may be NULL, and adds the key. */
struct msg *exec_notice(uint32_t rank, const char *topic, struct exec_key key,
                        json_t *json);

/* The same, for this rank's exec module to merge. */
struct msg *exec_news(int rank, struct exec_key key, const char *topic,
                      json_t *json);
bool exec_is_merged(const char *topic);

/* Of a start, or of the news that answers it; 0 for a step's first. */
json_int_t exec_round(struct msg *msg);

int exec_unpack_key(struct msg *msg, struct exec_key *key, struct error *err);

/* The same, but wanting a response; the second is an exec.ask. */
struct msg *exec_request(uint32_t rank, const char *topic, struct exec_key key,
                         json_t *json);
struct msg *exec_question(uint32_t rank, struct exec_key key,
                          const char *question, json_t *json);

/* A step's name, which is its PMI KVS name and its PMIx namespace.  No other
 * step on any host has it, and it says where the first shell is. */
enum { EXEC_NAME_SIZE = 64 };
void exec_name_encode(char name[EXEC_NAME_SIZE], struct exec_key key,
                      int first_rank, double starttime, json_int_t sequence);
int exec_name_decode(const char *name, struct exec_key *key, int *first_rank,
                     struct error *err);

/* A job-exec.exception notice.  code is the job's exit code, or 0 to leave
 * that to its tasks. */
struct msg *exec_exception(struct exec_key key, const char *type, int code,
                           const char *note);

/* A job-exec.consumed notice.  With no reader left, slowest is INT64_MAX. */
struct msg *exec_consumed(struct exec_key key, int rank, json_int_t fastest,
                          json_int_t slowest);
