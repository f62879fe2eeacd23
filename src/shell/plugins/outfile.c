/* outfile.c - writes the job's output to files.
 *
 * A path with a task's or a node's tag is opened where the task runs.  Any
 * other has one writer, the first shell, since appends from several nodes lose
 * data on NFS.  The others send it their records, a window at a time, and it
 * lingers until each has said that it is through. */
#include "shell/plugins/outfile.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/mustache.h"
#include "shell/plugin.h"
#include "shell/plugins/plan.h"
#include "shell/runner.h"
#include "shell/template.h"

/* After a stop, every shell that is alive is through by then. */
#define PATIENCE_S (RUNNER_KILL_DELAY_S + 2)

struct file {
    char *path;
    int fd;         /* -1 once it has failed */
    int unfinished; /* 1 + the task whose line has not ended; or 0 */
};

/* Where one stream goes. */
struct route {
    bool used, label;
    enum mustache_scope scope;
    struct file *files; /* by task, or one; NULL if the first shell has it */
    int count;          /* 0 if they are the other stream's */
};

struct sender {
    int64_t received, acknowledged;
    bool ended;
};

struct outfiles {
    struct shell *shell;
    struct route routes[2];
    int64_t window;

    int64_t sent, acknowledged; /* by us, to the first shell */

    struct sender *senders; /* by shell, if we are the first */
    int awaited;
    ev_timer patience;
};

static struct route *route_of(struct outfiles *files, enum output_stream stream)
{
    return &files->routes[stream != OUTPUT_STDOUT];
}

static void give_up(struct shell *shell, struct file *file)
{
    int reason = errno;

    auto_fd(&file->fd);
    shell_fail(shell, 1, "cannot write to the output file %s on %s: %s",
               file->path, shell->here->host, strerror(reason));
}

static void write_bytes(struct shell *shell, struct file *file,
                        const char *data, size_t size)
{
    while (size > 0 && file->fd >= 0) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file->fd, data, size));
        if (count < 0) {
            give_up(shell, file);
            return;
        }
        data += count;
        size -= count;
    }
}

static void write_record(struct shell *shell, const struct route *route,
                         struct file *file, const struct output_record *record)
{
    AUTO(buffer) struct buffer text = {0};
    char label[16];

    if (record->stream == OUTPUT_LOG) {
        AUTO(free) char *line = output_record_describe(record);
        write_bytes(shell, file, line, strlen(line));
    } else if (route->label && record->size > 0) {
        snprintf(label, sizeof(label), "%d", record->source);
        output_label(&text, label, file->unfinished == record->source + 1,
                     record->data, record->size);
        file->unfinished =
            record->data[record->size - 1] == '\n' ? 0 : record->source + 1;
        write_bytes(shell, file, text.data, text.size);
    } else {
        write_bytes(shell, file, record->data, record->size);
    }
}

/* Takes json and bulk. */
static void send_to_shell(struct shell *shell, int index, const char *topic,
                          json_t *json, struct blob *bulk)
{
    int rank = shell->rset.nodes[index].rank;

    json_object_set_new(json, "ranks", json_sprintf("%d", rank));
    shell_send(shell,
               msg_with_bulk(exec_notice(rank, topic, shell->key, json), bulk));
}

/* Takes bytes.  None means that we are through. */
static void send_to_first(struct shell *shell, struct outfiles *files,
                          struct blob *bytes)
{
    json_t *json = xpack("{s:i s:I s:b}", "shell", shell->index, "offset",
                         (json_int_t)files->sent, "eof", !bytes);

    files->sent += (int64_t)blob_size(bytes);
    send_to_shell(shell, 0, "exec.write", json, bytes);
}

bool outfiles_write(struct outfiles *files, const struct task *task,
                    struct output_record record)
{
    const struct route *route = route_of(files, record.stream);
    int index = task && route->scope == MUSTACHE_TASK ? task->local_id : 0;

    if (route->files)
        write_record(files->shell, route, &route->files[index], &record);
    else if (route->used)
        send_to_first(files->shell, files, output_record_encode(&record));
    return route->used;
}

bool outfiles_backed_up(const struct outfiles *files)
{
    return files->sent - files->acknowledged >= files->window;
}

void outfiles_acknowledge(struct outfiles *files, int64_t offset)
{
    if (offset > files->acknowledged)
        files->acknowledged = offset;
}

/* Whoever reads the job's errors in a file must find the shell's there too. */
static void overhear(struct shell *shell, int level, const char *text)
{
    outfiles_write(shell->outfiles, NULL,
                   (struct output_record){OUTPUT_LOG, shell->index, level,
                                          .data = text, .size = strlen(text)});
}

/* The first shell */

static void stop_lingering(struct outfiles *files)
{
    ev_timer_stop(files->shell->loop, &files->patience);
    files->awaited = 0;
    shell_linger(files->shell, false);
}

static void on_impatience(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct outfiles *files = timer->data;

    shell_log(files->shell, LOG_WARNING,
              "the end of the output from %d node%s never came", files->awaited,
              plural(files->awaited));
    stop_lingering(files);
}

static void await_others(struct outfiles *files)
{
    struct shell *shell = files->shell;

    files->senders = xcalloc(shell->rset.count, sizeof(*files->senders));
    files->awaited = (int)shell->rset.count - 1;
    ev_timer_init(&files->patience, on_impatience, PATIENCE_S, 0);
    files->patience.data = files;
    shell_linger(shell, true);
}

static int receive_stop(const struct hook_call *call, struct error *err)
{
    struct outfiles *files = call->state;
    const char *note =
        json_string_value(json_object_get(msg_json(call->msg), "note"));

    /* Attached clients see the exception itself. */
    if (note && *note && files->shell && call->shell->index == 0 &&
        !call->shell->spawned)
        overhear(call->shell, LOG_ERR, note);
    if (files->awaited > 0)
        ev_timer_start(call->shell->loop, &files->patience);
    return 0;
}

static int receive_records(const struct hook_call *call, struct error *err)
{
    struct outfiles *files = call->state;
    struct shell *shell = call->shell;
    const struct blob *bytes = call->msg->bulk;
    struct output_record record;
    json_int_t offset;
    int index, eof;

    if (msg_unpack(call->msg, err, "{s:i s:I s:b}", "shell", &index, "offset",
                   &offset, "eof", &eof) < 0)
        return -1;
    if (files->awaited == 0 || (size_t)index >= shell->rset.count)
        return 0;
    struct sender *sender = &files->senders[index];
    /* What follows a gap will come again. */
    if (sender->ended || offset != sender->received)
        return 0;
    if (output_record_decode(&record, blob_data(bytes), blob_size(bytes)))
        outfiles_write(files, NULL, record);
    sender->received += (int64_t)blob_size(bytes);
    if (sender->received - sender->acknowledged >= files->window / 4) {
        sender->acknowledged = sender->received;
        send_to_shell(shell, index, "exec.written",
                      xpack("{s:I}", "offset", (json_int_t)sender->received),
                      NULL);
    }
    if ((sender->ended = eof) && --files->awaited == 0)
        stop_lingering(files);
    return 0;
}

/* Opening and closing */

/* Always to append, in case two templates or spellings name one file. */
static int open_files(struct shell *shell, struct route *route,
                      const char *path, bool keep, struct error *err)
{
    bool by_task = route->scope == MUSTACHE_TASK;
    int count = by_task ? shell->ntasks : 1;

    route->files = xcalloc(count, sizeof(*route->files));
    while (route->count < count) {
        struct file *file = &route->files[route->count];
        file->path = shell_render(
            shell, by_task ? &shell->tasks[route->count] : NULL, path);
        file->fd = open(file->path,
                        O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC |
                            (keep ? 0 : O_TRUNC),
                        0666);
        route->count++;
        if (file->fd < 0)
            return fail(err, "cannot open the output file %s on %s: %m",
                        file->path, shell->here->host);
    }
    return 0;
}

static void announce(struct shell *shell, const struct io_plan *plan)
{
    for (int stream = OUTPUT_STDOUT; stream <= OUTPUT_STDERR; stream++) {
        const char *given = plan->streams[stream - OUTPUT_STDOUT].path;
        if (!given)
            continue;
        AUTO(free) char *path = mustache_scope(given) == MUSTACHE_JOB
                                    ? shell_render(shell, NULL, given)
                                    : xstrdup(given);
        shell_emit(shell, (struct output_record){
                              OUTPUT_REDIRECT, shell->taskmap.ntasks, stream,
                              .data = path, .size = strlen(path)});
    }
}

static int init(const struct hook_call *call, struct error *err)
{
    struct outfiles *files = call->state;
    struct shell *shell = call->shell;
    AUTO(io_plan) struct io_plan plan;
    bool again = shell->spawned || shell->key.attempt > 0, shared = false;

    if (shell_plan_io(shell, &plan, err) < 0)
        return -1;
    if (!plan.streams[0].path && !plan.streams[1].path)
        return 0;
    for (int i = 0; i < 2; i++) {
        const char *path = plan.streams[i].path;
        struct route *route = &files->routes[i];
        if (!path)
            continue;
        *route =
            (struct route){true, plan.streams[i].label, mustache_scope(path)};
        shared = shared || route->scope == MUSTACHE_JOB;
        if (i > 0 && plan.streams[0].path && streq(path, plan.streams[0].path))
            route->files = files->routes[0].files;
        else if ((route->scope != MUSTACHE_JOB || shell->index == 0) &&
                 open_files(shell, route, path, plan.append || again, err) < 0)
            return -1;
    }
    files->shell = shell;
    files->window = exec_output_window((int)shell->rset.count);
    shell->outfiles = files;
    shell->overhear = overhear;
    if (shell->index == 0 && shell->key.step == 0 && shell->key.attempt == 0)
        announce(shell, &plan);
    if (shell->index == 0 && shared && shell->rset.count > 1)
        await_others(files);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct outfiles *files = call->state;
    struct shell *shell = call->shell;

    shell->overhear = NULL;
    /* Even if we failed before init, the first shell may be waiting. */
    if (shell->index > 0 && json_object_get(shell->options, "output"))
        send_to_first(shell, files, NULL);
    if (files->senders)
        stop_lingering(files);
    free(files->senders);
    for (struct route *route = files->routes; route < files->routes + 2;
         route++) {
        for (int i = 0; i < route->count; i++) {
            struct file *file = &route->files[i];
            int fd = file->fd;
            file->fd = -1;
            if (fd >= 0 && close(fd) < 0) /* NFS may fail only now */
                give_up(shell, file);
            free(file->path);
        }
        if (route->count > 0)
            free(route->files);
    }
    return 0;
}

const struct plugin outfile_plugin = {
    .state_size = sizeof(struct outfiles),
    .hooks = {[STAGE_INIT] = init, [STAGE_EXIT] = clear},
    .receives = {{"exec.write", receive_records}, {"exec.stop", receive_stop}},
};
