/* exec.h - the protocol between rank 0 and the shells of a job.
 *
 * Every message is a notice with the job's "id" and "attempt", and may be
 * repeated without harm: sets of ranks are united, and bytes carry offsets.
 *
 * Down the tree, fanned out by their "ranks", to the warm shell and on to the
 * job's shell:
 *
 *     exec.start    sequence, R, nnodes, cc; the jobspec is the bulk
 *     exec.signal   signum: send it to the tasks
 *     exec.stop     signum: send it, and kill whatever is left soon after
 *     exec.input    offset, eof; the bytes are the bulk
 *     exec.credit   offset: output up to here has left rank 0's memory
 *     exec.release  barrier: all have reached it; their data is the bulk
 *     exec.forget   the job's result is in the store
 *
 * Up the tree, where each broker merges those of its "ranks" into one:
 *
 *     exec.started
 *     exec.barrier  barrier, its number; the data is the bulk
 *     exec.departed note, code: of the exception if a barrier is ever begun,
 *                   since a task has gone; only the first is passed on
 *     exec.exited   code, the highest exit code
 *
 * Straight to the jobs module on rank 0:
 *
 *     job-exec.output     shell, offset; output records are the bulk
 *     job-exec.consumed   rank, fastest, slowest: offsets in the input
 *     job-exec.exception  type, note, code; delay, in seconds, is optional
 *
 * "shell" counts the job's nodes from 0. */
#pragma once

#include "common/message/msg.h"

struct exec_key {
    json_int_t id, attempt;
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

/* How much output a shell may send beyond its credit. */
int64_t exec_output_window(int nnodes);

/* A notice for the job.  Takes json, which may be NULL, and adds the key. */
struct msg *exec_notice(uint32_t rank, const char *topic, struct exec_key key,
                        json_t *json);

int exec_unpack_key(struct msg *msg, struct exec_key *key, struct error *err);

/* A job-exec.exception notice.  code is the job's exit code, or 0 to leave
 * that to its tasks. */
struct msg *exec_exception(struct exec_key key, const char *type, int code,
                           const char *note);

/* A job-exec.consumed notice.  A shell with no reader left is
 * INT64_MAX slow. */
struct msg *exec_consumed(struct exec_key key, int rank, json_int_t fastest,
                          json_int_t slowest);
