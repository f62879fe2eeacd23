/* transcript.c - a job's output as RFC 24 events: the eventlog guest.output.
 *
 * The events are made from the records as a client reads them, and are never
 * stored.  Such a client gives no credit, so each batch waits until it has
 * taken the last from its socket.  Shells record no end of file: one event for
 * each stream says so for all the tasks, when the job is over. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/eventlog.h"
#include "common/format/jobid.h"
#include "common/format/output.h"
#include "common/format/stdio.h"
#include "modules/jobs/jobs.h"

enum { WINDOW_BYTES = 128 << 10, BATCH_EVENTS = 512, LOOKUP_MAX_MIB = 32 };

struct transcript {
    struct module *module;
    struct held *held;
    struct reader *reader; /* NULL once it has given all */
    struct call *pacing;
    struct error failure; /* if its code is set */
    json_int_t id;
    int ntasks;
    bool whole; /* it goes to the job's end */
    double latest;

    struct buffer records;
    size_t done;  /* of the first record's data */
    int64_t owed; /* credit, for when the records are through */

    json_t *found; /* for a lookup: its answer so far */
    struct buffer log;
};

static void destroy(void *arg)
{
    struct transcript *transcript = arg;

    call_cancel(transcript->pacing);
    reader_cancel(transcript->reader);
    held_release(transcript->held);
    buffer_clear(&transcript->records);
    buffer_clear(&transcript->log);
    json_decref(transcript->found);
    free(transcript);
}

/* Takes context. */
static void post(struct transcript *transcript, double timestamp,
                 const char *name, json_t *context)
{
    struct buffer *log = &transcript->log;

    transcript->latest = timestamp;
    event_encode(log, &(struct event){timestamp, name, context});
    json_decref(context);
    if (transcript->found)
        return;
    module_respond(transcript->module, held_request(transcript->held),
                   xpack("{s:s%}", "event", log->data, log->size));
    buffer_consume(log, log->size);
}

static void post_notice(struct transcript *transcript,
                        const struct output_record *record)
{
    AUTO(free) char *text = xstrndup(record->data, record->size);
    AUTO(free) char *tasks = output_redirect_tasks(record);

    if (record->stream == OUTPUT_LOG)
        post(transcript, record->timestamp, "log",
             xpack("{s:i s:i s:o}", "rank", record->source, "level",
                   record->level, "message", json_text(text)));
    else
        post(transcript, record->timestamp, "redirect",
             xpack("{s:s s:s s:o}", "stream", output_stream_name(record->level),
                   "rank", tasks, "path", json_text(text)));
}

/* Readers label each event, so one holds one line. */
static void post_line(struct transcript *transcript,
                      const struct output_record *record)
{
    const char *line = record->data + transcript->done;
    size_t left = record->size - transcript->done;
    const char *newline = memchr(line, '\n', left);
    size_t size = newline ? (size_t)(newline + 1 - line) : left;

    transcript->done += size;
    post(transcript, record->timestamp, "data",
         stdio_encode(output_stream_name(record->stream), record->source, line,
                      size));
}

static void post_ends(struct transcript *transcript)
{
    AUTO(idset) struct idset tasks = {0};

    idset_add_range(&tasks, 0, transcript->ntasks - 1);
    for (int stream = OUTPUT_STDERR; stream >= OUTPUT_STDOUT; stream--)
        post(transcript, transcript->latest, "data",
             xpack("{s:s s:o s:b}", "stream", output_stream_name(stream),
                   "rank", idset_to_json(&tasks), "eof", true));
}

static void conclude(struct transcript *transcript)
{
    struct msg *request = held_request(transcript->held);

    if (transcript->whole && !transcript->failure.code)
        post_ends(transcript);
    if (transcript->failure.code) {
        module_respond_error(transcript->module, request, &transcript->failure);
    } else if (transcript->found) {
        json_object_set_new(transcript->found, "guest.output",
                            json_string(buffer_string(&transcript->log)));
        module_respond(transcript->module, request, STEAL(transcript->found));
    } else {
        module_end_stream(transcript->module, request);
    }
    destroy(transcript);
}

/* Returns false if it has run out of whole records. */
static bool post_batch(struct transcript *transcript)
{
    struct buffer *records = &transcript->records;
    struct output_record record;

    for (int n = 0; n < BATCH_EVENTS; n++) {
        size_t size =
            output_record_decode(&record, records->data, records->size);
        if (size == 0)
            return false;
        if (record.stream > OUTPUT_STDERR)
            post_notice(transcript, &record);
        else
            post_line(transcript, &record);
        if (record.stream > OUTPUT_STDERR || transcript->done == record.size) {
            buffer_consume(records, size);
            transcript->done = 0;
        }
    }
    return true;
}

static void ask_for_more(struct transcript *transcript)
{
    int64_t owed = transcript->owed;

    transcript->owed = 0;
    reader_credit(transcript->reader, owed);
}

static void pace(struct transcript *transcript);

static void on_paced(void *arg, struct msg *response)
{
    struct transcript *transcript = arg;

    transcript->pacing = NULL;
    if (!transcript->failure.code)
        msg_check(response, &transcript->failure);
    bool more = post_batch(transcript);
    if (transcript->log.size > (size_t)LOOKUP_MAX_MIB << 20)
        error_set(
            &transcript->failure, EFBIG,
            "the output of %s is over %d MiB as events, which is too much "
            "for one answer (watch guest.output, or use flux job attach)",
            JOBID(transcript->id), LOOKUP_MAX_MIB);
    if (transcript->failure.code || (!more && !transcript->reader))
        conclude(transcript);
    else if (more)
        pace(transcript);
    else
        ask_for_more(transcript);
}

static void pace(struct transcript *transcript)
{
    if (!transcript->pacing)
        transcript->pacing = module_await_reader(transcript->module,
                                                 held_request(transcript->held),
                                                 on_paced, transcript);
}

static void take(void *arg, struct blob *bytes)
{
    struct transcript *transcript = arg;

    buffer_append(&transcript->records, bytes->data, bytes->size);
    transcript->owed += (int64_t)bytes->size;
    pace(transcript);
}

static void end(void *arg, const struct error *why)
{
    struct transcript *transcript = arg;

    if (why)
        transcript->failure = *why;
    transcript->reader = NULL;
    pace(transcript);
}

static int begin(struct jobs *jobs, struct job *job, struct msg *request,
                 bool so_far, json_t *found)
{
    static const struct reader_ops ops[] = {{take, end},
                                            {take, end, .so_far = true}};
    struct transcript *transcript = xmalloc(sizeof(*transcript));
    double began = history_time(&job->history, EVENT_ALLOC);
    AUTO(json) json_t *count = job_attr(job, "ntasks");
    int ntasks = (int)json_integer_value(count);

    *transcript = (struct transcript){
        .module = jobs->module,
        .held = module_hold(jobs->module, request, destroy, transcript),
        .reader = reader_create(jobs, job, msg_sender(request), &ops[so_far],
                                transcript),
        .id = job->id,
        .ntasks = ntasks,
        .whole = !so_far || job->history.state == JOB_INACTIVE,
        .found = found,
    };
    post(transcript, began > 0 ? began : clock_wall(), "header",
         xpack("{s:i s:{s:s s:s} s:{s:i s:i} s:{}}", "version", 1, "encoding",
               "stdout", "UTF-8", "stderr", "UTF-8", "count", "stdout", ntasks,
               "stderr", ntasks, "options"));
    reader_credit(transcript->reader, WINDOW_BYTES);
    return 0;
}

int transcript_watch(struct jobs *jobs, struct job *job, struct msg *request,
                     bool so_far)
{
    return begin(jobs, job, request, so_far, NULL);
}

int transcript_look_up(struct jobs *jobs, struct job *job, struct msg *request,
                       json_t *found)
{
    return begin(jobs, job, request, true, found);
}
