/* output.c - a job's output on its way from the shells to readers and the
 * spool.
 *
 * A chunk stays in memory until it is spooled and every reader has been sent
 * it. Only then does its shell get credit for more, so a slow reader slows its
 * job, and memory stays flat.  A reader that comes late first reads the spool,
 * up to where memory begins.  An output that stays short is never spooled: it
 * goes into the job's record.
 *
 * What an uncaptured terminal prints is for live readers alone.  The last of it
 * that none has seen is kept for the next, or stored if the job ends first. */
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/format/output.h"
#include "modules/jobs/jobs.h"

enum {
    SHORT_BYTES = 4 << 10,
    REPLAY_BYTES = 256 << 10,
    MISSED_BYTES = 64 << 10
};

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
    UT_hash_handle hh;
};

static void settle(struct output *output);

static struct output *find_output(struct jobs *jobs, json_int_t id)
{
    struct output *output;
    HASH_FIND(hh, jobs->outputs, &id, sizeof(id), output);
    return output;
}

static struct chunk *add_chunk(struct output *output, struct blob *bytes,
                               int shell)
{
    struct chunk *chunk = xmalloc(sizeof(*chunk));
    struct reader *reader;

    *chunk = (struct chunk){output, blob_ref(bytes), shell};
    DL_APPEND(output->chunks, chunk);
    output->size += (int64_t)bytes->size;
    DL_FOREACH (output->readers, reader) {
        chunk->unread++;
        if (!reader->next_chunk)
            reader->next_chunk = chunk;
    }
    return chunk;
}

static void drop_first_chunk(struct output *output)
{
    struct chunk *chunk = output->chunks;

    DL_DELETE(output->chunks, chunk);
    call_cancel(chunk->spooling);
    blob_unref(chunk->bytes);
    free(chunk);
}

/* The limit that the job asked for, or else the instance's. */
static int64_t find_limit(struct jobs *jobs, const struct job *job)
{
    json_t *asked =
        json_path_get(job->spec->parsed.system, "shell.options.output.limit");
    int64_t limit;

    if (!asked || output_limit_decode(asked, &limit, NULL) < 0)
        text_to_size(module_attr(jobs->module, "output.limit"), &limit, NULL);
    return limit > 0 ? limit : INT64_MAX;
}

static struct output *get_output(struct jobs *jobs, struct job *job)
{
    struct output *output = find_output(jobs, job->id);

    if (output)
        return output;
    output = xmalloc(sizeof(*output));
    *output = (struct output){
        .id = job->id,
        .jobs = jobs,
        .claim = STEAL(job->claim),
        .limit = find_limit(jobs, job),
        .replayable = job->spooled,
        .finished = job->history.state == JOB_INACTIVE,
    };
    HASH_ADD(hh, jobs->outputs, id, sizeof(output->id), output);
    if (job->short_output)
        add_chunk(output, job->short_output, 0);
    return output;
}

static void destroy_output(struct output *output)
{
    while (output->chunks)
        drop_first_chunk(output);
    HASH_DEL(output->jobs->outputs, output);
    claim_unref(output->claim);
    buffer_clear(&output->missed);
    free(output->sources);
    free(output);
}

void outputs_destroy(struct jobs *jobs)
{
    while (jobs->outputs)
        destroy_output(jobs->outputs);
}

/* The spool */

static void on_spooled(void *arg, struct msg *response)
{
    struct chunk *chunk = arg;
    struct output *output = chunk->output;
    struct error err;

    chunk->spooling = NULL;
    chunk->unstored = chunk->unstored || response->errnum;
    if (msg_check(response, &err) < 0 && !output->full) {
        output->full = true;
        module_log(output->jobs->module, LOG_ERR,
                   "the rest of the output of %s is not stored: %s",
                   JOBID(output->id), err.text);
    }
    settle(output);
}

/* As much of the chunk as the limit allows, and then the news of that. */
static struct blob *cut_at_limit(struct output *output,
                                 const struct blob *chunk)
{
    AUTO(buffer) struct buffer last = {0};
    AUTO(free) char *text =
        xasprintf("the stored output stops here, at its limit of %lld bytes "
                  "(raise it with -o output.limit=SIZE)",
                  (long long)output->limit);
    struct output_record records[2] = {
        [1] = {OUTPUT_LOG, 0, LOG_WARNING, clock_wall(), text, strlen(text)}};

    module_log(output->jobs->module, LOG_WARNING, "%s: %s", JOBID(output->id),
               text);
    if (output_record_decode(records, chunk->data, chunk->size) == 0)
        records->size = 0;
    records->size =
        MIN(records->size, (size_t)(output->limit - output->spooled));
    while (records->size > 0 && records->data[records->size - 1] != '\n')
        records->size--;
    for (size_t i = records->size ? 0 : 1; i < ARRAY_SIZE(records); i++) {
        AUTO(blob) struct blob *bytes = output_record_encode(&records[i]);
        buffer_append(&last, bytes->data, bytes->size);
    }
    return blob_create(last.data, last.size);
}

/* Credit waits for the store, so that can take its time only while the shell
 * has plenty left. */
static bool can_wait(struct output *output, const struct chunk *chunk)
{
    struct source *source = &output->sources[chunk->shell];

    if (!output->full &&
        source->received - source->hurried < source->window / 4)
        return true;
    source->hurried = source->received;
    return false;
}

static void spool(struct output *output, struct chunk *chunk)
{
    if (!output->full && !chunk->uncaptured) {
        output->full =
            (int64_t)chunk->bytes->size > output->limit - output->spooled;
        struct blob *bytes = output->full ? cut_at_limit(output, chunk->bytes)
                                          : blob_ref(chunk->bytes);
        json_t *place = xpack("{s:I s:I s:b}", "spool", output->id, "offset",
                              (json_int_t)output->spooled, "patient",
                              can_wait(output, chunk));
        output->spooled += (int64_t)bytes->size;
        chunk->spooling = module_call(
            output->jobs->module,
            msg_with_bulk(msg_request(0, "store.append", place), bytes),
            on_spooled, chunk);
    }
    chunk->spool_end = output->spooled;
    chunk->unstored = output->full || chunk->uncaptured;
    chunk->placed = true;
}

/* The newest chunk, after all the others if the output was short until now. */
static void spool_through(struct output *output, struct chunk *chunk)
{
    for (chunk = output->is_long ? chunk : output->chunks; chunk;
         chunk = chunk->next)
        spool(output, chunk);
    output->is_long = true;
}

static void keep_missed(struct buffer *missed, const struct blob *bytes)
{
    struct output_record oldest;

    while (missed->size > 0 && missed->size + bytes->size > MISSED_BYTES)
        buffer_consume(
            missed, output_record_decode(&oldest, missed->data, missed->size));
    buffer_append(missed, bytes->data, bytes->size);
}

/* NULL if there is none. */
static struct blob *take_missed(struct output *output)
{
    AUTO(buffer) struct buffer missed = output->missed;

    output->missed = (struct buffer){0};
    return missed.size ? blob_create(missed.data, missed.size) : NULL;
}

/* Readers */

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
    settle(output);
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
static void serve(struct reader *reader)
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

/* The shells */

static void credit(struct output *output, const struct chunk *chunk)
{
    struct source *source = &output->sources[chunk->shell];

    source->released += (int64_t)chunk->bytes->size;
    if (source->released - source->credited < source->window / 4)
        return;
    source->credited = source->released;
    module_send(output->jobs->module,
                exec_notice(0, "exec.credit", source->key,
                            xpack("{s:o s:I}", "ranks",
                                  json_sprintf("%d", source->rank), "offset",
                                  (json_int_t)source->credited)));
}

/* Whether the chunk must stay, even with no reader. */
static bool is_needed(const struct output *output, const struct chunk *chunk)
{
    return chunk->spooling || (chunk->unstored && claim_stands(output->claim));
}

/* Does all that has become possible.  May destroy output. */
static void settle(struct output *output)
{
    struct reader *reader, *next;
    const struct chunk *chunk;

    DL_FOREACH_SAFE (output->readers, reader, next)
        serve(reader);
    while ((chunk = output->chunks) && chunk->placed && chunk->unread == 0 &&
           !is_needed(output, chunk)) {
        if (!output->finished)
            credit(output, chunk);
        if (chunk->uncaptured && !chunk->seen)
            keep_missed(&output->missed, chunk->bytes);
        output->replayable = chunk->spool_end;
        drop_first_chunk(output);
    }
    if (output->finished && !output->readers &&
        !(chunk && is_needed(output, chunk)))
        destroy_output(output);
}

void outputs_settle(struct jobs *jobs)
{
    struct output *output, *next;

    HASH_ITER (hh, jobs->outputs, output, next)
        settle(output);
}

static void add_sources(struct output *output, struct step *step)
{
    step->first_source = output->nsources;
    for (size_t i = 0; i < step->rset.count; i++) {
        output->sources =
            xgrow(output->sources, output->nsources, sizeof(*output->sources));
        output->sources[output->nsources++] =
            (struct source){step->key, step->rset.nodes[i].rank,
                            exec_output_window((int)step->rset.count)};
    }
}

int on_shell_output(void *self, struct msg *msg, struct error *err)
{
    json_int_t offset;
    struct step *step;
    int shell;

    if (steps_find(self, msg, &step, err) < 0 ||
        msg_unpack(msg, err, "{s:i s:I}", "shell", &shell, "offset", &offset) <
            0)
        return -1;
    if (!step || !msg->bulk || (size_t)shell >= step->rset.count)
        return 0;
    struct output *output = get_output(self, step->run->job);
    if (step->first_source < 0)
        add_sources(output, step);
    shell += step->first_source;
    if (offset > output->sources[shell].received)
        return fail(err, "some output of %s is missing", JOBID(step->key.id));
    if (offset < output->sources[shell].received)
        return 0;
    output->sources[shell].received += (int64_t)msg->bulk->size;

    struct chunk *chunk = add_chunk(output, msg->bulk, shell);
    struct output_record record;
    chunk->uncaptured =
        output_record_decode(&record, msg->bulk->data, msg->bulk->size) &&
        record.stream == OUTPUT_STDOUT && record.level == OUTPUT_UNCAPTURED;
    if (output->is_long || chunk->uncaptured ||
        output->size > MIN(SHORT_BYTES, output->limit))
        spool_through(output, chunk);
    settle(output);
    return 0;
}

void output_finish(struct jobs *jobs, struct job *job)
{
    struct output *output = find_output(jobs, job->id);
    AUTO(buffer) struct buffer all = {0};
    const struct chunk *chunk;

    if (!output)
        return;
    AUTO(blob) struct blob *missed = take_missed(output);
    if (missed)
        spool(output, add_chunk(output, missed, 0));
    job->spooled = output->spooled;
    if (!output->is_long && output->chunks) {
        DL_FOREACH (output->chunks, chunk)
            buffer_append(&all, chunk->bytes->data, chunk->bytes->size);
        job->short_output = blob_create(all.data, all.size);
    }
    output->finished = true;
    settle(output);
}

struct reader *reader_create(struct jobs *jobs, struct job *job,
                             const char *client, const struct reader_ops *ops,
                             void *arg)
{
    struct output *output = get_output(jobs, job);
    struct reader *reader = xmalloc(sizeof(*reader));
    struct chunk *chunk;

    *reader = (struct reader){
        .output = output,
        .ops = ops,
        .arg = arg,
        .client = client,
        .missed = ops->live ? take_missed(output) : NULL,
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
    settle(reader->output);
}

void reader_cancel(struct reader *reader)
{
    if (!reader)
        return;
    struct output *output = reader->output;
    remove_reader(reader);
    settle(output);
}
