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
#include "modules/jobs/output.h"

enum { MISSED_BYTES = 64 << 10 };

struct output *output_find(struct jobs *jobs, json_int_t id)
{
    struct output *output;
    HASH_FIND(hh, jobs->outputs, &id, sizeof(id), output);
    return output;
}

struct chunk *output_add_chunk(struct output *output, struct blob *bytes,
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

struct output *output_get(struct jobs *jobs, struct job *job)
{
    struct output *output = output_find(jobs, job->id);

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
        output_add_chunk(output, job->short_output, 0);
    return output;
}

static void destroy_output(struct output *output)
{
    while (output->chunks)
        drop_first_chunk(output);
    HASH_DEL(output->jobs->outputs, output);
    claim_unref(output->claim);
    buffer_clear(&output->missed);
    call_cancel(output->marking);
    json_decref(output->restored);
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
    output_settle(output);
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
void output_spool(struct output *output, struct chunk *chunk)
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
struct blob *output_take_missed(struct output *output)
{
    AUTO(buffer) struct buffer missed = output->missed;

    output->missed = (struct buffer){0};
    return missed.size ? blob_create(missed.data, missed.size) : NULL;
}

/* Whether the chunk must stay, even with no reader. */
static bool is_needed(const struct output *output, const struct chunk *chunk)
{
    return chunk->spooling || (chunk->unstored && claim_stands(output->claim));
}

/* Does all that has become possible.  May destroy output. */
void output_settle(struct output *output)
{
    struct reader *reader, *next;
    const struct chunk *chunk;

    DL_FOREACH_SAFE (output->readers, reader, next)
        reader_serve(reader);
    while ((chunk = output->chunks) && chunk->placed && chunk->unread == 0 &&
           !is_needed(output, chunk)) {
        if (!output->finished)
            source_credit(output, chunk);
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
        output_settle(output);
}

void output_finish(struct jobs *jobs, struct job *job)
{
    struct output *output = output_find(jobs, job->id);
    AUTO(buffer) struct buffer all = {0};
    const struct chunk *chunk;

    if (!output)
        return;
    AUTO(blob) struct blob *missed = output_take_missed(output);
    if (missed)
        spool(output, output_add_chunk(output, missed, 0));
    job->spooled = output->spooled;
    if (!output->is_long && output->chunks) {
        DL_FOREACH (output->chunks, chunk)
            buffer_append(&all, chunk->bytes->data, chunk->bytes->size);
        job->short_output = blob_create(all.data, all.size);
    }
    output->finished = true;
    output_settle(output);
}
