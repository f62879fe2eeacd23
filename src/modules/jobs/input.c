/* input.c - a running job's standard input, from one client to every shell.
 *
 *     job-io.write  id, eof, tasks (an idset; all if omitted); the bulk
 *
 * is answered when there is room for more.  Room follows the task that has read
 * most, since in many programs only one task reads at all; the others' shells
 * keep what they have not read, up to EXEC_INPUT_BACKLOG.  The input of tasks
 * that a write leaves out is closed.  A job that may be retried keeps its
 * input, takes more between attempts, and gives each attempt all of it.
 *
 *     job-io.resize  id, rows, columns
 *
 * sets the window of an interactive job's terminal.
 *
 *     job-io.stdin  an RFC 24 data object
 *
 * is what flux-core's `flux job attach` sends, since shell.init names "job-io"
 * as the shell's service.  It names no job, so it is for the one whose output
 * its sender reads.  That client does not wait for room. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/ioplan.h"
#include "common/format/jobid.h"
#include "common/format/stdio.h"
#include "common/topology/arrangement.h"
#include "modules/jobs/jobs.h"

enum { KEPT_MAX_MIB = 16 };

struct input {
    struct module *module;
    json_int_t sent, fastest;
    json_int_t *slowest; /* by shell */
    int nshells;
    bool ended;
    struct held *writer; /* waiting for room */
    struct buffer kept;  /* all that was sent, while it is repeatable */
    char *tasks;         /* that the writes name; NULL for all */
    bool repeatable;
};

static void drop_writer(void *arg)
{
    struct input *input = arg;
    held_release(STEAL(input->writer));
}

void input_destroy(struct input *input)
{
    if (!input)
        return;
    if (input->writer)
        module_respond_error(input->module, held_request(input->writer),
                             &(struct error){EPIPE, "the job has ended"});
    drop_writer(input);
    buffer_clear(&input->kept);
    free(input->tasks);
    free(input->slowest);
    free(input);
}

static bool is_backed_up(const struct input *input)
{
    for (int i = 0; input->sent >= EXEC_INPUT_BACKLOG && i < input->nshells;
         i++)
        if (input->sent - input->slowest[i] >= EXEC_INPUT_BACKLOG)
            return true;
    return false;
}

static bool has_room(const struct input *input)
{
    return input->sent - input->fastest < EXEC_INPUT_WINDOW &&
           !is_backed_up(input);
}

static void answer_if_room(struct input *input)
{
    if (input->writer && (input->ended || has_room(input))) {
        module_respond(input->module, held_request(input->writer), NULL);
        drop_writer(input);
    }
}

/* Follows the shells of the job's present attempt. */
static void start_over(struct input *input, const struct job *job)
{
    free(input->slowest);
    input->nshells = job->run ? idset_count(&job->run->ranks) : 1;
    input->slowest = xcalloc(input->nshells, sizeof(json_int_t));
    input->fastest = 0;
}

static struct input *get_input(struct jobs *jobs, struct job *job)
{
    if (!job->input) {
        job->input = xmalloc(sizeof(*job->input));
        *job->input = (struct input){.module = jobs->module,
                                     .repeatable = job_retries(job) > 0};
        start_over(job->input, job);
    }
    return job->input;
}

const json_t *job_shell_options(const struct job *job)
{
    return json_path_get(job->spec->parsed.system, "shell.options");
}

bool job_takes_input(const struct job *job)
{
    AUTO(io_plan) struct io_plan plan;

    io_plan_decode(&plan, job_shell_options(job), job->spec->parsed.ntasks,
                   &(struct error){0});
    return !plan.input_path;
}

/* Later attempts are sent nothing before input_repeat. */
static bool has_readers(const struct job *job)
{
    return job->run && job->run->launched && job->run->steps &&
           job->run->steps->key.step == 0 &&
           (job->history.attempt == 0 ||
            history_has_now(&job->history, EVENT_START));
}

static bool is_between_attempts(const struct job *job)
{
    return job_retries(job) > 0 && history_find(&job->history, EVENT_START) &&
           !history_find(&job->history, EVENT_FINISH) &&
           (!job->input || job->input->repeatable);
}

static struct job *find_running(struct jobs *jobs, json_int_t id,
                                struct error *err)
{
    struct job *job = jobs_find(jobs, id);

    if (job && (has_readers(job) || is_between_attempts(job)))
        return job;
    error_set(err, EPIPE, "%s: job is not running", JOBID(id));
    return NULL;
}

/* Takes bytes. */
static void send_on(const struct job *job, json_int_t offset, const char *tasks,
                    struct blob *bytes, bool eof)
{
    step_order(
        job->run->steps, "exec.input",
        xpack("{s:I s:b s:s*}", "offset", offset, "eof", eof, "tasks", tasks),
        bytes);
}

void input_repeat(struct job *job)
{
    struct input *input = job->input;

    if (!input || job->history.attempt == 0)
        return;
    start_over(input, job);
    input->sent = 0;
    do {
        size_t left = input->kept.size - input->sent,
               size = MIN(left, EXEC_INPUT_WINDOW);
        send_on(job, input->sent, input->tasks,
                size ? blob_create(input->kept.data + input->sent, size) : NULL,
                input->ended && size == left);
        input->sent += (json_int_t)size;
    } while ((size_t)input->sent < input->kept.size);
    answer_if_room(input);
}

/* What was typed at an interactive job is not typed again.  Once an attempt has
 * failed the next is promised, and the lack of room bounds what more comes. */
static void keep(struct jobs *jobs, struct job *job, const char *tasks,
                 const struct blob *bytes)
{
    struct input *input = job->input;

    if (!input->repeatable || io_is_interactive(job_shell_options(job)))
        return;
    if (tasks && !input->tasks)
        input->tasks = xstrdup(tasks);
    buffer_append(&input->kept, blob_data(bytes), blob_size(bytes));
    if (input->kept.size <= (size_t)KEPT_MAX_MIB << 20 || !has_readers(job) ||
        job->history.state != JOB_RUN)
        return;
    input->repeatable = false;
    buffer_clear(&input->kept);
    if (job->history.attempt == job_retries(job))
        return;
    AUTO(free) char *note = xasprintf(
        "the job will not be retried: its standard input is over %d MiB, which "
        "is too much to keep (use --input=FILE)",
        KEPT_MAX_MIB);
    job_raise(jobs, job, (struct exception){"retry", note, 3});
    job->run->last = true;
}

void input_resume(struct jobs *jobs, struct job *job, json_int_t offset,
                  bool eof)
{
    struct input *input = get_input(jobs, job);

    input->sent = MAX(input->sent, offset);
    input->ended |= eof;
    if (offset > (json_int_t)input->kept.size) { /* it cannot come again */
        input->repeatable = false;
        job->run->last = true;
    }
}

void input_notice_exit(struct job *job)
{
    if (job->input && !job->input->repeatable)
        input_destroy(STEAL(job->input));
}

static int check_tasks(const struct job *job, const char *text,
                       struct error *err)
{
    AUTO(idset) struct idset tasks = {0};

    if (idset_decode(&tasks, text, err) < 0)
        return -1;
    int beyond = idset_next(&tasks, job->spec->parsed.ntasks - 1);
    if (beyond != IDSET_NONE && !mapper_counts_late(&job->spec->parsed))
        return fail(err, "%s has no task %d", JOBID(job->id), beyond);
    return 0;
}

/* tasks and bytes may be NULL. */
static struct input *pass_on(struct jobs *jobs, json_int_t id,
                             const char *tasks, struct blob *bytes, bool eof,
                             struct error *err)
{
    struct job *job = find_running(jobs, id, err);

    if (!job || (tasks && check_tasks(job, tasks, err) < 0))
        return NULL;
    struct input *input = get_input(jobs, job);
    if (!job_takes_input(job)) {
        error_set(err, EPIPE, "%s takes no input", JOBID(id));
    } else if (input->ended) {
        error_set(err, EALREADY, "%s: its input has ended", JOBID(id));
    } else if (input->writer) {
        error_set(err, EBUSY, "%s: another writer is waiting", JOBID(id));
    } else if (blob_size(bytes) > EXEC_INPUT_WINDOW) {
        error_set(err, EMSGSIZE, "write at most %d bytes at a time",
                  EXEC_INPUT_WINDOW);
    } else if (blob_size(bytes) > 0 && is_backed_up(input)) {
        error_set(err, ENOBUFS, "%s is %d MiB behind in reading its input",
                  JOBID(id), EXEC_INPUT_BACKLOG >> 20);
    } else {
        if (has_readers(job))
            send_on(job, input->sent, tasks, blob_ref(bytes), eof);
        keep(jobs, job, tasks, bytes);
        input->sent += (json_int_t)blob_size(bytes);
        input->ended = eof;
        return input;
    }
    return NULL;
}

static int on_input_write(void *self, struct msg *request, struct error *err)
{
    const char *tasks = NULL;
    struct input *input;
    json_int_t id;
    int eof = false;

    if (msg_unpack(request, err, "{s:I s?b s?s}", "id", &id, "eof", &eof,
                   "tasks", &tasks) < 0 ||
        !(input = pass_on(self, id, tasks, request->bulk, eof, err)))
        return -1;
    input->writer = module_hold(input->module, request, drop_writer, input);
    answer_if_room(input);
    return 0;
}

/* For --input=TASKS, that client begins by ending the input of all the others.
 * Returns TASKS, or NULL if there are none. */
static char *tasks_left_open(const struct job *job, const char *closed_text)
{
    AUTO(idset) struct idset closed = {0}, rest = {0};
    AUTO(rset) struct rset rset = {0};
    struct error err;

    if (idset_decode(&closed, closed_text, &err) < 0 ||
        rset_decode(&rset, job->R, &err) < 0)
        return NULL;
    int64_t count = arrangement_count_tasks(&job->spec->parsed, &rset, job->R);
    idset_add_range(&rest, 0, (int)MAX(count, 1) - 1);
    idset_subtract(&rest, &closed);
    return idset_empty(&rest) ? NULL : idset_encode(&rest);
}

static int on_stdin(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    json_int_t id = outputs_read_by(jobs, msg_sender(request));
    struct stdio_piece piece;
    const char *tasks;

    if (msg_unpack(request, err, "{s:s}", "rank", &tasks) < 0 ||
        stdio_decode(&piece, msg_json(request), err) < 0)
        return -1;
    AUTO(blob) struct blob *bytes = piece.data;
    const struct job *job = id < 0 ? NULL : jobs_find(jobs, id);
    AUTO(free) char *rest =
        job && job->R && !job->input && piece.eof && blob_size(bytes) == 0
            ? tasks_left_open(job, tasks)
            : NULL;
    if (rest) {
        tasks = rest;
        piece.eof = false;
    }
    if (id < 0)
        error_set(err, EPIPE,
                  "watch the guest.output of one running job first");
    else if (pass_on(jobs, id, streq(tasks, "all") ? NULL : tasks, bytes,
                     piece.eof, err))
        return module_respond(jobs->module, request, NULL);
    /* What that client expects of a shell that is gone. */
    if (err->code == EPIPE)
        err->code = ENOSYS;
    return -1;
}

static int on_resize(void *self, struct msg *request, struct error *err)
{
    struct job *job;
    json_int_t id;
    int rows, columns;

    if (msg_unpack(request, err, "{s:I s:i s:i}", "id", &id, "rows", &rows,
                   "columns", &columns) < 0 ||
        !(job = find_running(self, id, err)))
        return -1;
    if (has_readers(job))
        step_order(job->run->steps, "exec.resize",
                   xpack("{s:i s:i}", "rows", rows, "columns", columns), NULL);
    return module_respond(((struct jobs *)self)->module, request, NULL);
}

static int on_shell_consumed(void *self, struct msg *msg, struct error *err)
{
    json_int_t fastest, slowest;
    struct step *step;
    int rank;

    if (steps_find(self, msg, &step, err) < 0 ||
        msg_unpack(msg, err, "{s:i s:I s:I}", "rank", &rank, "fastest",
                   &fastest, "slowest", &slowest) < 0)
        return -1;
    if (!step || step->key.step > 0 || !idset_has(&step->run->ranks, rank))
        return 0;
    struct input *input = get_input(self, step->run->job);
    json_int_t *known = &input->slowest[idset_index(&step->run->ranks, rank)];
    input->fastest = MAX(input->fastest, fastest);
    *known = MAX(*known, slowest);
    answer_if_room(input);
    return 0;
}

const struct handler input_handlers[] = {
    {"job-io.write", on_input_write},
    {"job-io.stdin", on_stdin},
    {"job-io.resize", on_resize},
    {"job-exec.consumed", on_shell_consumed, HANDLER_INTERNAL},
    {0},
};
