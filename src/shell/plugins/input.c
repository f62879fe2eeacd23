/* input.c - gives every task all of the job's standard input, each at its own
 * pace, and tells rank 0 how far the fastest and the slowest have come.  If the
 * input is a file, each task simply has it open. */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <termios.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/spares.h"
#include "shell/plugin.h"
#include "shell/plugins/plan.h"
#include "shell/template.h"

enum { REPORT_BYTES = EXEC_INPUT_WINDOW / 4 };

/* A terminal's end of file is a keystroke, which one read uses up and a change
 * of modes loses.  So it is typed again whenever the task has read all. */
#define RETYPE_S 0.1

struct sink {
    struct input *input;
    int rank;
    ev_io writer; /* its fd is -1 once closed */
    int64_t offset;
    int terminal; /* borrowed; 0 if it is a pipe */
    ev_timer retype;
};

struct input {
    struct shell *shell;
    struct io_plan plan;
    struct sink *sinks;
    int count;
    struct buffer backlog; /* the last bytes received */
    int64_t received;
    bool ended, warned;
    int64_t reported_fastest, reported_slowest;
};

/* A program that reads single keys would take it for a command, which only the
 * user of an interactive one can mean. */
static void type_eof(struct ev_loop *loop, ev_timer *retype, int events)
{
    const struct sink *sink = retype->data;
    AUTO(fd) int peer =
        ioctl(sink->terminal, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    struct termios modes;

    if (peer < 0 || tcgetattr(peer, &modes) < 0 ||
        poll(&(struct pollfd){.fd = peer, .events = POLLIN}, 1, 0) != 0)
        return;
    if (((modes.c_lflag & ICANON) ||
         (sink->input->plan.interactive && sink->rank == 0)) &&
        write(sink->terminal, &modes.c_cc[VEOF], 1) < 0 && errno != EAGAIN)
        ev_timer_stop(loop, retype);
}

static void close_sink(struct sink *sink)
{
    struct ev_loop *loop = sink->input->shell->loop;

    if (sink->terminal)
        ev_timer_start(loop, &sink->retype);
    ev_io_stop(loop, &sink->writer);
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

    if (shell_plan_io(call->shell, &input->plan, err) < 0)
        return -1;
    input->shell = call->shell;
    input->sinks = xcalloc(call->shell->ntasks, sizeof(*input->sinks));
    return 0;
}

static int open_file(const struct input *input, struct task *task,
                     struct error *err)
{
    AUTO(free) char *path =
        shell_render(input->shell, task, input->plan.input_path);
    struct stat status;

    if (task->terminal)
        close(task->stdio[STDIN_FILENO]);
    int fd = task->stdio[STDIN_FILENO] =
        open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        if (!S_ISDIR(status.st_mode))
            return 0;
        errno = EISDIR;
    }
    return fail(err, "cannot open the input file %s on %s: %m", path,
                input->shell->here->host);
}

/* Returns the end to write to, or -1. */
static int open_channel(struct task *task)
{
    int ends[2];

    if (task->terminal)
        return fcntl(task->terminal, F_DUPFD_CLOEXEC, 0);
    if (spares_take_pipe(ends) < 0)
        return -1;
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    task->stdio[STDIN_FILENO] = ends[0];
    return ends[1];
}

static int connect_task(const struct hook_call *call, struct error *err)
{
    struct input *input = call->state;
    struct shell *shell = call->shell;
    struct task *task = call->task;

    if (input->plan.input_path)
        return open_file(input, task, err);
    int fd = open_channel(task);
    if (fd < 0)
        return fail(err, "cannot connect the input of task %d: %m", task->rank);

    struct sink *sink = &input->sinks[input->count++];
    *sink = (struct sink){
        .input = input, .rank = task->rank, .terminal = task->terminal};
    ev_io_init(&sink->writer, on_writable, fd, EV_WRITE);
    ev_timer_init(&sink->retype, type_eof, 0, RETYPE_S);
    sink->writer.data = sink->retype.data = sink;
    /* The input is for their parent, or for task 0. */
    if (shell->spawned || (input->plan.interactive && task->rank > 0))
        close_sink(sink);
    return 0;
}

static int close_all_but(struct input *input, const char *text,
                         struct error *err)
{
    AUTO(idset) struct idset tasks = {0};

    if (idset_decode(&tasks, text, err) < 0)
        return -1;
    for (int i = 0; i < input->count; i++)
        if (!idset_has(&tasks, input->sinks[i].rank))
            close_sink(&input->sinks[i]);
    return 0;
}

static int receive_input(const struct hook_call *call, struct error *err)
{
    struct input *input = call->state;
    const struct blob *bytes = call->msg->bulk;
    json_int_t offset, from = 0;
    const char *tasks = NULL;
    int eof;

    if (msg_unpack(call->msg, err, "{s:I s?I s:b s?s}", "offset", &offset,
                   "from", &from, "eof", &eof, "tasks", &tasks) < 0)
        return -1;
    if (!input->shell || offset < input->received)
        return 0;
    if (from > input->received)
        return fail(err, "some of the job's standard input was lost");
    if (offset > input->received) /* it will all come again */
        return 0;
    if (tasks && close_all_but(input, tasks, err) < 0)
        return -1;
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

    for (int i = 0; i < input->count; i++) {
        ev_io_stop(call->shell->loop, &input->sinks[i].writer);
        spares_discard(&input->sinks[i].writer.fd);
        ev_timer_stop(call->shell->loop, &input->sinks[i].retype);
    }
    free(input->sinks);
    io_plan_clear(&input->plan);
    buffer_clear(&input->backlog);
    return 0;
}

const struct plugin input_plugin = {
    .state_size = sizeof(struct input),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_EXEC] = connect_task,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.input", receive_input}},
};
