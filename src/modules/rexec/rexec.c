/* rexec.c - runs a command beside the broker, for `flux exec` (RFC 42).
 *
 * We add two things.  The command may have "raw" (common/format/invocation.h).
 * And a request may give a "window": no more output than that is sent until
 * rexec.credit {matchtag, bytes} says that some has been dealt with. */
#include <fcntl.h>
#include <signal.h>
#include <utlist.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/lines.h"
#include "common/base/process.h"
#include "common/format/invocation.h"
#include "common/format/stdio.h"

enum { WANT_STDOUT = 1, WANT_STDERR = 2, WANT_CREDIT = 8 };
enum { INPUT_BYTES = 256 << 10, INPUT_LIMIT = 64 << 20 };

struct stream {
    struct process *process;
    const char *name;
    bool wanted;
    struct lines lines;
};

struct process {
    struct rexec *rexec;
    struct held *held;
    pid_t pid;
    bool reaped;
    int flags;
    json_int_t window;
    struct stream streams[2];
    ev_io writer; /* its fd is -1 once closed */
    struct buffer input;
    bool input_ended;
    struct process *prev, *next;
};

struct rexec {
    struct module *module;
    struct process *processes;
};

static void tell(struct process *process, json_t *json)
{
    module_respond(process->rexec->module, held_request(process->held), json);
}

static void close_input(struct process *process)
{
    ev_io_stop(module_loop(process->rexec->module), &process->writer);
    auto_fd(&process->writer.fd);
}

/* A process that is still running is killed, and reaped as a stray. */
static void destroy(void *arg)
{
    struct process *process = arg;
    bool done = process->reaped && !process->streams[0].lines.loop &&
                !process->streams[1].lines.loop;

    if (process->pid > 0 && !done) {
        killpg(process->pid, SIGKILL);
        children_unwatch(module_children(process->rexec->module), process->pid);
    }
    close_input(process);
    lines_close(&process->streams[0].lines);
    lines_close(&process->streams[1].lines);
    buffer_clear(&process->input);
    held_release(process->held);
    DL_DELETE(process->rexec->processes, process);
    free(process);
}

static void end_if_done(struct process *process)
{
    if (!process->reaped || process->streams[0].lines.loop ||
        process->streams[1].lines.loop)
        return;
    module_end_stream(process->rexec->module, held_request(process->held));
    destroy(process);
}

static void change_window(struct process *process, json_int_t bytes)
{
    if (__builtin_add_overflow(process->window, bytes, &process->window))
        process->window = INT64_MAX;
    lines_pause(&process->streams[0].lines, process->window <= 0);
    lines_pause(&process->streams[1].lines, process->window <= 0);
}

static void on_output(void *arg, const char *data, size_t size)
{
    struct stream *stream = arg;
    struct process *process = stream->process;
    int rank = (int)module_rank(process->rexec->module);

    if (stream->wanted) {
        tell(process,
             xpack("{s:s s:i s:o}", "type", "output", "pid", process->pid, "io",
                   stdio_encode(stream->name, rank, data, size)));
        change_window(process, -(json_int_t)size);
    }
    if (size == 0)
        end_if_done(process);
}

static void on_reaped(void *arg, int wait_status)
{
    struct process *process = arg;

    process->reaped = true;
    tell(process,
         xpack("{s:s s:i}", "type", "finished", "status", wait_status));
    end_if_done(process);
}

static void give_credit(struct process *process, size_t bytes)
{
    if ((process->flags & WANT_CREDIT) && bytes > 0)
        tell(process, xpack("{s:s s:{s:I}}", "type", "add-credit", "channels",
                            "stdin", (json_int_t)bytes));
}

/* What a closed pipe does not take is dropped, and still earns credit. */
static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    struct process *process = writer->data;
    struct buffer *input = &process->input;
    ssize_t count =
        input->size ? write(writer->fd, input->data, input->size) : 0;

    if (count < 0 && errno != EAGAIN) {
        close_input(process);
        count = (ssize_t)input->size;
    }
    if (count > 0) {
        buffer_consume(input, count);
        give_credit(process, count);
    }
    if (input->size > 0)
        ev_io_start(loop, writer);
    else if (process->input_ended)
        close_input(process);
    else
        ev_io_stop(loop, writer);
}

static int open_stream(struct process *process, int index, const char *name,
                       int flag)
{
    struct stream *stream = &process->streams[index];

    *stream = (struct stream){process, name, process->flags & flag};
    return lines_open(&stream->lines, module_loop(process->rexec->module),
                      LINES_IDLE_SHARED, on_output, stream);
}

static int start(struct process *process, struct invocation *command,
                 struct error *err)
{
    struct module *module = process->rexec->module;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_code(err, errno, "cannot make a pipe: %m");
    AUTO(fd) int in = ends[0];
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    ev_io_set(&process->writer, ends[1], EV_WRITE);
    AUTO(fd) int out = open_stream(process, 0, "stdout", WANT_STDOUT);
    AUTO(fd) int errors = open_stream(process, 1, "stderr", WANT_STDERR);
    if (out < 0 || errors < 0)
        return fail_code(err, errno, "cannot make a pipe: %m");

    env_set(&command->env, "FLUX_URI", module_attr(module, "local-uri"));
    process->pid = process_spawn(&(struct spawn){.argv = command->argv.items,
                                                 .env = &command->env,
                                                 .cwd = command->cwd,
                                                 .stdio = {in, out, errors},
                                                 .new_session = true,
                                                 .death_signal = SIGKILL},
                                 err);
    if (process->pid < 0)
        return -1;
    children_watch(module_children(module), process->pid, on_reaped, process);
    return 0;
}

static int on_exec(void *self, struct msg *request, struct error *err)
{
    struct rexec *rexec = self;
    AUTO(invocation) struct invocation command = {0};
    struct invocation_json json = {0};
    json_int_t window = INT64_MAX;
    int flags;

    if (msg_unpack(request, err, "{s:{s:o s:o s?o s?o} s:i s?I}", "cmd",
                   "cmdline", &json.command, "env", &json.environment, "cwd",
                   &json.cwd, "raw", &json.raw, "flags", &flags, "window",
                   &window) < 0 ||
        invocation_decode(&command, json, err) < 0)
        return -1;

    struct process *process = xmalloc(sizeof(*process));
    *process =
        (struct process){.rexec = rexec, .flags = flags, .window = window};
    ev_io_init(&process->writer, on_writable, -1, EV_WRITE);
    process->writer.data = process;
    process->held = module_hold(rexec->module, request, destroy, process);
    DL_APPEND(rexec->processes, process);
    if (start(process, &command, err) < 0) {
        destroy(process);
        return -1;
    }
    give_credit(process, INPUT_BYTES);
    tell(process, xpack("{s:s s:i}", "type", "started", "pid", process->pid));
    return 0;
}

static int on_write(void *self, struct msg *request, struct error *err)
{
    struct rexec *rexec = self;
    struct process *process = module_find_held(rexec->module, request, destroy);
    struct stdio_piece piece;
    json_t *io;

    if (!process) /* it has just ended */
        return 0;
    if (msg_unpack(request, err, "{s:o}", "io", &io) < 0 ||
        stdio_decode(&piece, io, err) < 0)
        return -1;
    buffer_append(&process->input, blob_data(piece.data),
                  blob_size(piece.data));
    blob_unref(piece.data);
    process->input_ended = process->input_ended || piece.eof;
    if (process->input.size > INPUT_LIMIT) {
        error_set(err, ENOBUFS, "far more input was sent than had credit");
        module_respond_error(rexec->module, held_request(process->held), err);
        destroy(process);
        return 0;
    }
    on_writable(module_loop(rexec->module), &process->writer, EV_WRITE);
    return 0;
}

static int on_credit(void *self, struct msg *request, struct error *err)
{
    struct rexec *rexec = self;
    struct process *process = module_find_held(rexec->module, request, destroy);
    json_int_t bytes;

    if (msg_unpack(request, err, "{s:I}", "bytes", &bytes) < 0)
        return -1;
    if (process)
        change_window(process, bytes);
    return 0;
}

static int on_kill(void *self, struct msg *request, struct error *err)
{
    struct rexec *rexec = self;
    struct process *process;
    int pid, signum;

    if (msg_unpack(request, err, "{s:i s:i}", "pid", &pid, "signum", &signum) <
        0)
        return -1;
    DL_SEARCH_SCALAR(rexec->processes, process, pid, pid);
    if (!process)
        return fail_code(err, ESRCH, "process %d is not one of ours", pid);
    if (killpg(pid, signum) < 0)
        return fail_code(err, errno, "cannot signal process %d: %m", pid);
    return module_respond(rexec->module, request, NULL);
}

static void *load(struct module *module, struct error *err)
{
    struct rexec *rexec = xcalloc(1, sizeof(*rexec));

    rexec->module = module;
    return rexec;
}

const struct module_type rexec_module = {
    .name = "rexec",
    .load = load,
    .unload = free, /* the host has abandoned every process by then */
    .handlers =
        (const struct handler[]){
            {"rexec.exec", on_exec, HANDLER_STREAMING},
            {"rexec.write", on_write},
            {"rexec.credit", on_credit},
            {"rexec.kill", on_kill},
            {0},
        },
};
