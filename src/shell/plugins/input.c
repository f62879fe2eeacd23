/* input.c - gives every task all of the job's standard input, each at its own
 * pace, and tells rank 0 how far the fastest and the slowest have come. */
#include <fcntl.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "shell/plugin.h"

enum { REPORT_BYTES = EXEC_INPUT_WINDOW / 4 };

struct sink {
    struct input *input;
    int rank;
    ev_io writer; /* its fd is -1 once closed */
    int64_t offset;
};

struct input {
    struct shell *shell;
    struct sink *sinks;
    int count;
    struct buffer backlog; /* the last bytes received */
    int64_t received;
    bool ended, warned;
    int64_t reported_fastest, reported_slowest;
};

static void close_sink(struct sink *sink)
{
    ev_io_stop(sink->input->shell->loop, &sink->writer);
    auto_fd(&sink->writer.fd);
}

static void feed(struct sink *sink)
{
    struct input *input = sink->input;
    size_t behind = input->received - sink->offset;

    if (sink->writer.fd < 0)
        return;
    ssize_t count =
        behind == 0
            ? 0
            : write(sink->writer.fd,
                    input->backlog.data + (input->backlog.size - behind),
                    behind);
    bool broken = count < 0 && errno != EAGAIN;
    sink->offset += MAX(count, 0);
    if (broken || (input->ended && sink->offset == input->received))
        close_sink(sink);
    else if (sink->offset < input->received)
        ev_io_start(input->shell->loop, &sink->writer);
    else
        ev_io_stop(input->shell->loop, &sink->writer);
}

/* Drops what all have read, and reports any progress that is worth it. */
static void take_stock(struct input *input)
{
    struct shell *shell = input->shell;
    const struct sink *last = NULL;
    int64_t fastest = 0;

    for (const struct sink *sink = input->sinks;
         sink < input->sinks + input->count; sink++) {
        fastest = MAX(fastest, sink->offset);
        if (sink->writer.fd >= 0 && (!last || sink->offset < last->offset))
            last = sink;
    }
    int64_t slowest = last ? last->offset : INT64_MAX;
    int64_t kept = last ? input->received - slowest : 0;
    buffer_consume(&input->backlog, input->backlog.size - kept);

    if (kept >= EXEC_INPUT_BACKLOG - REPORT_BYTES && !input->warned) {
        input->warned = true;
        shell_log(shell, LOG_WARNING,
                  "task %d is %d MiB behind in reading standard input, so the "
                  "other tasks must wait for it (or it can close its input)",
                  last->rank, EXEC_INPUT_BACKLOG >> 20);
    }
    if (input->ended || (fastest - input->reported_fastest < REPORT_BYTES &&
                         slowest - input->reported_slowest < REPORT_BYTES))
        return;
    input->reported_fastest = fastest;
    input->reported_slowest = slowest;
    shell_send(shell,
               exec_consumed(shell->key, shell->node->rank, fastest, slowest));
}

static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    struct sink *sink = writer->data;

    feed(sink);
    take_stock(sink->input);
}

static int init(const struct hook_call *call, struct error *err)
{
    struct input *input = call->state;

    input->shell = call->shell;
    input->sinks = xcalloc(call->shell->ntasks, sizeof(*input->sinks));
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    struct input *input = call->state;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail(err, "cannot make a pipe for task %d: %m",
                    call->task->rank);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    call->task->stdio[STDIN_FILENO] = ends[0];

    struct sink *sink = &input->sinks[input->count++];
    *sink = (struct sink){.input = input, .rank = call->task->rank};
    ev_io_init(&sink->writer, on_writable, ends[1], EV_WRITE);
    sink->writer.data = sink;
    if (call->shell->spawned) /* the input is their parent's */
        close_sink(sink);
    return 0;
}

static int receive_input(const struct hook_call *call, struct error *err)
{
    struct input *input = call->state;
    const struct blob *bytes = call->msg->bulk;
    json_int_t offset;
    int eof;

    if (msg_unpack(call->msg, err, "{s:I s:b}", "offset", &offset, "eof",
                   &eof) < 0)
        return -1;
    if (!input->shell || offset < input->received)
        return 0;
    if (offset > input->received)
        return fail(err, "some of the job's standard input was lost");
    buffer_append(&input->backlog, blob_data(bytes), blob_size(bytes));
    input->received += (int64_t)blob_size(bytes);
    input->ended = eof;
    for (int i = 0; i < input->count; i++)
        feed(&input->sinks[i]);
    take_stock(input);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct input *input = call->state;

    for (int i = 0; i < input->count; i++)
        close_sink(&input->sinks[i]);
    free(input->sinks);
    buffer_clear(&input->backlog);
    return 0;
}

const struct plugin input_plugin = {
    .state_size = sizeof(struct input),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.input", receive_input}},
};
