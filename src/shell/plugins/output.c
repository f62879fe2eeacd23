/* output.c - sends what the tasks write towards rank 0 or to its files, as far
 * as credit goes. */
#include "common/base/alloc.h"
#include "common/base/lines.h"
#include "shell/plugin.h"
#include "shell/plugins/outfile.h"
#include "shell/plugins/plan.h"

/* As an idle time: a partial line waits only for the loop's next turn. */
#define NO_DELAY 1e-6

struct stream {
    struct output *output;
    const struct task *task;
    bool watched; /* it is the interactive terminal */
    struct output_record record;
    struct lines lines;
};

struct output {
    struct shell *shell;
    struct io_plan plan;
    struct stream *streams;
    int count;
    json_int_t credit;
    bool paused;
};

static void apply_credit(struct output *output)
{
    struct shell *shell = output->shell;
    bool paused = shell->output_sent - output->credit >=
                      exec_output_window((int)shell->rset.count) ||
                  (shell->outfiles && outfiles_backed_up(shell->outfiles));

    for (int i = 0; paused != output->paused && i < output->count; i++)
        lines_pause(&output->streams[i].lines, paused);
    output->paused = paused;
}

static void on_lines(void *arg, const char *data, size_t size)
{
    struct stream *stream = arg;
    struct shell *shell = stream->output->shell;
    struct output_record record = stream->record;

    if (size == 0) {
        shell_release(shell);
        return;
    }
    record.data = data;
    record.size = size;
    bool filed = shell->outfiles && record.level != OUTPUT_UNCAPTURED &&
                 outfiles_write(shell->outfiles, stream->task, record);
    if (filed)
        record.level = OUTPUT_UNCAPTURED;
    if (!filed || stream->watched)
        shell_emit(shell, record);
    apply_credit(stream->output);
}

static int init(const struct hook_call *call, struct error *err)
{
    struct output *output = call->state;
    json_t *limit = json_path_get(call->shell->options, "output.limit");

    /* Rank 0 applies it, but only we can tell the user that it is wrong. */
    if (limit && output_limit_decode(limit, &(int64_t){0}, err) < 0)
        return fail(err, "output.limit: %s", err->text);
    if (shell_plan_io(call->shell, &output->plan, err) < 0)
        return -1;
    output->shell = call->shell;
    output->streams = xcalloc(call->shell->ntasks, 2 * sizeof(struct stream));
    return 0;
}

static struct stream *add_stream(struct output *output, const struct task *task,
                                 enum output_stream which)
{
    struct stream *stream = &output->streams[output->count++];

    *stream = (struct stream){output, task, .record = {which, task->rank}};
    shell_hold(output->shell);
    return stream;
}

static double idle_time(const struct stream *stream)
{
    const struct shell *shell = stream->output->shell;
    const struct io_plan *plan = &stream->output->plan;

    if (stream->watched ||
        plan->streams[stream->record.stream - OUTPUT_STDOUT].unbuffered)
        return NO_DELAY;
    return shell->taskmap.ntasks == 1 && shell->cc == JOBSPEC_NO_CC
               ? LINES_IDLE_ALONE
               : LINES_IDLE_SHARED;
}

static int read_terminal(struct output *output, const struct task *task)
{
    int fd = fcntl(task->terminal, F_DUPFD_CLOEXEC, 0);

    if (fd < 0)
        return -1;
    struct stream *stream = add_stream(output, task, OUTPUT_STDOUT);
    stream->watched = output->plan.interactive && task->rank == 0;
    stream->record.level = output->plan.capture ? 0 : OUTPUT_UNCAPTURED;
    lines_start(&stream->lines, output->shell->loop, fd, idle_time(stream),
                on_lines, stream);
    return 0;
}

/* Returns the end for the task. */
static int read_pipe(struct output *output, const struct task *task,
                     enum output_stream which)
{
    struct stream *stream = add_stream(output, task, which);

    return lines_open(&stream->lines, output->shell->loop, idle_time(stream),
                      on_lines, stream);
}

static int read_pipes(struct output *output, struct task *task)
{
    int out = task->stdio[STDOUT_FILENO] =
        read_pipe(output, task, OUTPUT_STDOUT);

    if (out < 0)
        return -1;
    task->stdio[STDERR_FILENO] = output->plan.one_pipe
                                     ? fcntl(out, F_DUPFD_CLOEXEC, 0)
                                     : read_pipe(output, task, OUTPUT_STDERR);
    return task->stdio[STDERR_FILENO] < 0 ? -1 : 0;
}

static int connect_task(const struct hook_call *call, struct error *err)
{
    struct task *task = call->task;

    if ((task->terminal ? read_terminal(call->state, task)
                        : read_pipes(call->state, task)) < 0)
        return fail(err, "cannot connect the output of task %d: %m",
                    task->rank);
    return 0;
}

static int receive_credit(const struct hook_call *call, struct error *err)
{
    struct output *output = call->state;
    json_int_t offset;

    if (msg_unpack(call->msg, err, "{s:I}", "offset", &offset) < 0)
        return -1;
    if (offset > output->credit && output->shell) {
        output->credit = offset;
        apply_credit(output);
    }
    return 0;
}

static int receive_written(const struct hook_call *call, struct error *err)
{
    json_int_t offset;

    if (msg_unpack(call->msg, err, "{s:I}", "offset", &offset) < 0)
        return -1;
    if (call->shell->outfiles) {
        outfiles_acknowledge(call->shell->outfiles, offset);
        apply_credit(call->state);
    }
    return 0;
}

/* The writers are gone, so what is left is bounded and needs no credit. */
static int finish(const struct hook_call *call, struct error *err)
{
    struct output *output = call->state;

    for (int i = 0; i < output->count; i++)
        lines_finish(&output->streams[i].lines);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct output *output = call->state;

    free(output->streams);
    io_plan_clear(&output->plan);
    return 0;
}

const struct plugin output_plugin = {
    .state_size = sizeof(struct output),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_EXEC] = connect_task,
              [STAGE_FINISH] = finish,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.credit", receive_credit},
                 {"exec.written", receive_written}},
};
