/* output.c - sends what the tasks write towards rank 0, as far as
 * credit goes. */
#include "common/base/alloc.h"
#include "common/base/lines.h"
#include "shell/plugin.h"

struct stream {
    struct output *output;
    struct output_record record;
    struct lines lines;
};

struct output {
    struct shell *shell;
    struct stream *streams;
    int count;
    json_int_t credit;
    bool paused;
};

static void apply_credit(struct output *output)
{
    struct shell *shell = output->shell;
    bool paused = shell->output_sent - output->credit >=
                  exec_output_window((int)shell->rset.count);

    for (int i = 0; paused != output->paused && i < output->count; i++)
        lines_pause(&output->streams[i].lines, paused);
    output->paused = paused;
}

static void on_lines(void *arg, const char *data, size_t size)
{
    struct stream *stream = arg;

    if (size == 0) {
        shell_release(stream->output->shell);
        return;
    }
    stream->record.data = data;
    stream->record.size = size;
    shell_emit(stream->output->shell, stream->record);
    apply_credit(stream->output);
}

static int init(const struct hook_call *call, struct error *err)
{
    struct output *output = call->state;
    json_t *limit = json_path_get(call->shell->options, "output.limit");

    /* Rank 0 applies it, but only we can tell the user that it is wrong. */
    if (limit && output_limit_decode(limit, &(int64_t){0}, err) < 0)
        return fail(err, "output.limit: %s", err->text);
    output->shell = call->shell;
    output->streams = xcalloc(call->shell->ntasks, 2 * sizeof(struct stream));
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    struct output *output = call->state;
    struct shell *shell = call->shell;
    bool alone = shell->taskmap.ntasks == 1 && shell->cc == JOBSPEC_NO_CC;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stream *stream = &output->streams[output->count++];
        stream->output = output;
        stream->record.stream =
            fd == STDOUT_FILENO ? OUTPUT_STDOUT : OUTPUT_STDERR;
        stream->record.source = call->task->rank;
        call->task->stdio[fd] = lines_open(
            &stream->lines, shell->loop,
            alone ? LINES_IDLE_ALONE : LINES_IDLE_SHARED, on_lines, stream);
        if (call->task->stdio[fd] < 0)
            return fail(err, "cannot make a pipe for task %d: %m",
                        call->task->rank);
        shell_hold(shell);
    }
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
    free(((struct output *)call->state)->streams);
    return 0;
}

const struct plugin output_plugin = {
    .state_size = sizeof(struct output),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_FINISH] = finish,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.credit", receive_credit}},
};
