/* output_sources.c - takes in what a job's shells send, each byte once, and
 * tells them how much more they may send and how much they may forget. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/output.h"
#include "modules/jobs/output.h"

static void tell_shell(struct output *output, const struct source *source,
                       const char *topic, int64_t offset)
{
    module_send(output->jobs->module,
                exec_notice(0, topic, source->key,
                            xpack("{s:o s:I}", "ranks",
                                  json_sprintf("%d", source->rank), "offset",
                                  (json_int_t)offset)));
}

void source_credit(struct output *output, const struct chunk *chunk)
{
    struct source *source = &output->sources[chunk->shell];

    source->released += (int64_t)chunk->bytes->size;
    if (source->released - source->credited < source->window / 4)
        return;
    source->credited = source->released;
    tell_shell(output, source, "exec.credit", source->credited);
}

/* Marks */

static char *mark_key(json_int_t id)
{
    return xasprintf(OUTPUT_STATE_PREFIX "%lld", id);
}

static void mark(struct output *output);

/* Even if it failed: shells cannot keep what a full disk will not. */
static void on_marked(void *arg, struct msg *response)
{
    struct output *output = arg;

    output->marking = NULL;
    for (int i = 0; i < output->nsources && !output->finished; i++) {
        struct source *source = &output->sources[i];
        if (source->marked - source->stored < source->window / 4)
            continue;
        source->stored = source->marked;
        tell_shell(output, source, "exec.stored", source->stored);
    }
    if (output->mark_due && !output->finished)
        mark(output);
}

/* All that has been received is on its way to the spool, ahead of this. */
static void mark(struct output *output)
{
    AUTO(free) char *key = mark_key(output->id);
    struct job *job = jobs_find(output->jobs, output->id);
    json_t *offsets = json_array();

    for (int i = 0; i < output->nsources; i++) {
        struct source *source = &output->sources[i];
        source->marked = source->received;
        if (source->key.attempt == job->history.attempt &&
            source->key.step == 0)
            json_array_append_new(offsets, json_integer(source->received));
    }
    job->marked = true;
    output->mark_due = false;
    call_cancel(output->marking);
    output->marking = module_call(
        output->jobs->module,
        store_query("state.put",
                    xpack("[s {s:I s:I s:b s:i s:o}]", key, "id", output->id,
                          "spooled", (json_int_t)output->spooled, "full",
                          output->full, "attempt", job->history.attempt,
                          "offsets", offsets)),
        on_marked, output);
}

void output_secure(struct jobs *jobs, struct job *job)
{
    struct output *output = output_find(jobs, job->id);

    if (!jobs->durable || !output)
        return;
    if (!output->is_long && output->chunks)
        output_spool(output, output->chunks);
    mark(output);
}

void output_drop_mark(struct jobs *jobs, json_int_t id)
{
    AUTO(free) char *key = mark_key(id);
    store_tell(jobs, store_query("state.delete", xpack("[s]", key)));
}

void output_restore(struct jobs *jobs, json_t *mark)
{
    json_int_t id = json_integer_value(json_object_get(mark, "id"));
    struct job *job = jobs_find(jobs, id);

    if (!job) {
        output_drop_mark(jobs, id);
        return;
    }
    struct output *output = output_get(jobs, job);
    output->size = output->spooled = output->replayable =
        json_integer_value(json_object_get(mark, "spooled"));
    output->full = json_is_true(json_object_get(mark, "full"));
    output->is_long = job->marked = true;
    output->restored = json_incref(mark);
}

/* What comes in */

/* Returns the index of that shell's source. */
static int find_source(struct output *output, struct step *step, int shell)
{
    json_t *attempt = json_object_get(output->restored, "attempt");
    bool restored =
        step->key.step == 0 && json_integer_value(attempt) == step->key.attempt;
    json_t *offsets =
        restored ? json_object_get(output->restored, "offsets") : NULL;

    if (step->first_source >= 0)
        return step->first_source + shell;
    step->first_source = output->nsources;
    for (size_t i = 0; i < step->rset.count; i++) {
        int64_t had = json_integer_value(json_array_get(offsets, i));
        output->sources =
            xgrow(output->sources, output->nsources, sizeof(*output->sources));
        output->sources[output->nsources++] =
            (struct source){step->key,
                            step->rset.nodes[i].rank,
                            exec_output_window((int)step->rset.count),
                            had,
                            had,
                            had,
                            had,
                            had,
                            had};
    }
    return step->first_source + shell;
}

static void take_in(struct output *output, struct blob *bytes, int shell)
{
    struct chunk *chunk = output_add_chunk(output, bytes, shell);
    struct source *source = &output->sources[shell];
    struct output_record record;

    source->received += (int64_t)bytes->size;
    chunk->uncaptured =
        output_record_decode(&record, bytes->data, bytes->size) &&
        record.stream == OUTPUT_STDOUT && record.level == OUTPUT_UNCAPTURED;
    if (output->is_long || chunk->uncaptured ||
        output->size > MIN(SHORT_BYTES, output->limit))
        output_spool(output, chunk);
    if (output->jobs->durable && output->is_long &&
        source->received - source->marked >= source->window / 4)
        output->mark_due = true;
    if (output->mark_due && !output->marking)
        mark(output);
}

int64_t output_received(struct step *step)
{
    const struct output *output = output_find(step->run->jobs, step->key.id);
    int64_t total = 0;

    for (size_t i = 0; step->first_source >= 0 && i < step->rset.count; i++)
        total += output->sources[step->first_source + i].received;
    return total;
}

/* A shell forgets what it was told was stored, even if the disk was full. */
static void skip_to(struct output *output, int shell, int64_t offset)
{
    static const char text[] =
        "some output is missing here: it could not be stored";
    AUTO(blob) struct blob *notice =
        output_record_encode(&(struct output_record){
            OUTPUT_LOG, 0, LOG_WARNING, clock_wall(), text, strlen(text)});
    struct source *source = &output->sources[shell];
    int64_t gap = offset - source->received - (int64_t)notice->size;

    source->received += gap;
    source->released += gap;
    take_in(output, notice, shell);
}

void output_resume(struct step *step, int shell, int64_t offset)
{
    struct output *output = output_get(step->run->jobs, step->run->job);
    int index = find_source(output, step, shell);
    const struct source *source = &output->sources[index];

    if (offset > source->received)
        skip_to(output, index, offset);
    tell_shell(output, source, "exec.credit", source->credited);
    if (output->jobs->durable)
        tell_shell(output, source, "exec.stored", source->stored);
    output_settle(output);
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
    struct output *output = output_get(self, step->run->job);
    shell = find_source(output, step, shell);
    /* What follows a gap will come again, after a reunion. */
    if (offset != output->sources[shell].received)
        return 0;
    take_in(output, msg->bulk, shell);
    output_settle(output);
    return 0;
}
