/* output_readers.c - sends a job's output to those who follow it: first from
 * the spool, and then from memory. */
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/jobs/output.h"

enum { REPLAY_BYTES = 256 << 10 };

static void pass_chunk(struct reader *reader)
{
    reader->next_chunk->unread--;
    reader->next_chunk = reader->next_chunk->next;
}

static void remove_reader(struct reader *reader)
{
    while (reader->next_chunk)
        pass_chunk(reader);
    call_cancel(reader->replaying);
    blob_unref(reader->missed);
    DL_DELETE(reader->output->readers, reader);
    free(reader);
}

static void end_reader(struct reader *reader, const struct error *why)
{
    reader->ops->end(reader->arg, why);
    remove_reader(reader);
}

static void send_bytes(struct reader *reader, struct blob *bytes)
{
    reader->window -= (json_int_t)bytes->size;
    reader->backlog -= (int64_t)bytes->size;
    reader->ops->take(reader->arg, bytes);
}

static bool is_for(const struct chunk *chunk, const struct reader *reader)
{
    return !chunk->uncaptured || reader->ops->live;
}

static void on_replayed(void *arg, struct msg *response)
{
    struct reader *reader = arg;
    struct output *output = reader->output;
    struct error err;

    reader->replaying = NULL;
    if (msg_check(response, &err) < 0) {
        end_reader(reader, &err);
    } else {
        reader->replayed += (int64_t)response->bulk->size;
        send_bytes(reader, response->bulk);
    }
    output_settle(output);
}

/* A job that has ended cannot be slowed, so memory need not wait for a reader
 * that has no room: what is safely in the spool can be read from there. */
static void fall_back(struct reader *reader)
{
    for (const struct chunk *chunk;
         (chunk = reader->next_chunk) && chunk->placed && !chunk->spooling &&
         !chunk->unstored;
         pass_chunk(reader)) {
        if (reader->replayed == reader->replay_end)
            reader->replayed = chunk->spool_end - (int64_t)chunk->bytes->size;
        reader->replay_end = chunk->spool_end;
    }
}

/* Sends what its window allows, and removes it if it is through. */
void reader_serve(struct reader *reader)
{
    struct output *output = reader->output;

    if (output->finished && reader->window <= 0)
        fall_back(reader);
    int64_t behind = reader->replay_end - reader->replayed;
    int64_t size = MIN(behind, MIN(reader->window, REPLAY_BYTES));

    if (behind > 0) {
        if (!reader->replaying && size > 0)
            reader->replaying = module_call(
                output->jobs->module,
                msg_request(0, "store.read",
                            xpack("{s:I s:I s:I}", "spool", output->id,
                                  "offset", (json_int_t)reader->replayed,
                                  "size", (json_int_t)size)),
                on_replayed, reader);
        return;
    }
    AUTO(blob) struct blob *missed = STEAL(reader->missed);
    if (missed)
        send_bytes(reader, missed);
    for (; reader->next_chunk && reader->window > 0; pass_chunk(reader)) {
        if (!is_for(reader->next_chunk, reader))
            continue;
        reader->next_chunk->seen = true;
        send_bytes(reader, reader->next_chunk->bytes);
    }
    if ((!reader->next_chunk && output->finished) ||
        (reader->ops->so_far && reader->backlog <= 0))
        end_reader(reader, NULL);
}

struct reader *reader_create(struct jobs *jobs, struct job *job,
                             const char *client, const struct reader_ops *ops,
                             void *arg)
{
    struct output *output = output_get(jobs, job);
    struct reader *reader = xmalloc(sizeof(*reader));
    struct chunk *chunk;

    *reader = (struct reader){
        .output = output,
        .ops = ops,
        .arg = arg,
        .client = client,
        .missed = ops->live ? output_take_missed(output) : NULL,
        .replay_end = output->replayable,
        .next_chunk = output->chunks,
    };
    reader->backlog = output->replayable + (int64_t)blob_size(reader->missed);
    if (ops->live)
        claim_unref(STEAL(output->claim));
    DL_APPEND(output->readers, reader);
    DL_FOREACH (output->chunks, chunk) {
        chunk->unread++;
        if (is_for(chunk, reader))
            reader->backlog += (int64_t)chunk->bytes->size;
    }
    return reader;
}

json_int_t outputs_read_by(struct jobs *jobs, const char *client)
{
    const struct reader *reader;
    json_int_t id = -1;

    for (const struct output *output = jobs->outputs; output;
         output = output->hh.next) {
        DL_FOREACH (output->readers, reader) {
            if (!streq(reader->client, client))
                continue;
            if (id >= 0 && id != output->id)
                return -1;
            id = output->id;
        }
    }
    return id;
}

int64_t reader_backlog(const struct reader *reader)
{
    return reader->backlog;
}

void reader_credit(struct reader *reader, int64_t bytes)
{
    reader->window += MIN(bytes, READER_WINDOW_MAX - reader->window);
    output_settle(reader->output);
}

void reader_cancel(struct reader *reader)
{
    if (!reader)
        return;
    struct output *output = reader->output;
    remove_reader(reader);
    output_settle(output);
}
