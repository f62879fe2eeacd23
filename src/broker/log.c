#include "broker/log.h"

#include <fcntl.h>
#include <utlist.h>

#include "broker/attrs.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/logline.h"

struct follower {
    struct log *log;
    struct held *held;
    struct follower *prev, *next;
};

struct log {
    struct module *module;
    char **ring;
    size_t ring_size, count; /* count is of all entries so far */
    FILE *file;
    struct follower *followers;
};

static void send_line(struct log *log, struct msg *request, const char *line)
{
    struct msg *response = msg_response(request, NULL);

    msg_set_string(response, line);
    module_send(log->module, response);
}

static void print(FILE *file, const struct logline *entry)
{
    AUTO(free) char *text = logline_describe(entry);

    fprintf(file, "%s\n", text);
    fflush(file);
}

static bool reaches(struct log *log, const struct logline *entry,
                    const char *threshold)
{
    return entry->level <= attrs_number(module_broker(log->module), threshold);
}

static void record(struct log *log, const struct logline *entry)
{
    if (!reaches(log, entry, "log-level"))
        return;

    char *line = logline_encode(entry);
    char **slot = &log->ring[log->count++ % log->ring_size];
    struct follower *follower;

    free(*slot);
    *slot = line;
    DL_FOREACH (log->followers, follower)
        send_line(log, held_request(follower->held), line);

    if (module_rank(log->module) == 0) {
        if (log->file)
            print(log->file, entry);
        if (reaches(log, entry, "log-stderr-level"))
            print(stderr, entry);
    } else if (reaches(log, entry, "log-forward-level")) {
        struct msg *notice = msg_notice(0, "log.append", NULL);
        msg_set_string(notice, line);
        module_send(log->module, notice);
    }
}

void log_append(struct broker *broker, int level, const char *source,
                const char *text)
{
    struct logline entry = {.level = level, .text = text};

    if (!broker->log)
        return;
    logline_stamp(&entry, clock_wall(), broker->rank, source);
    record(broker->log, &entry);
}

void log_printf(struct broker *broker, int level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    log_append(broker, level, "broker", text);
}

static int on_append(void *self, struct msg *request, struct error *err)
{
    struct log *log = self;
    struct logline entry;

    if (logline_decode(&entry, blob_data(msg_text(request)), err) < 0)
        return -1;
    record(log, &entry);
    return module_respond(log->module, request, NULL);
}

static void drop_follower(void *arg)
{
    struct follower *follower = arg;

    DL_DELETE(follower->log->followers, follower);
    held_release(follower->held);
    free(follower);
}

static int on_dmesg(void *self, struct msg *request, struct error *err)
{
    struct log *log = self;
    int follow = false, no_backlog = false;

    if (msg_unpack(request, err, "{s?b s?b}", "follow", &follow, "nobacklog",
                   &no_backlog) < 0)
        return -1;
    for (size_t i = 0; !no_backlog && i < log->ring_size; i++) {
        const char *line = log->ring[(log->count + i) % log->ring_size];
        if (line)
            send_line(log, request, line);
    }
    if (!follow) {
        module_end_stream(log->module, request);
        return 0;
    }
    struct follower *follower = xcalloc(1, sizeof(*follower));
    follower->log = log;
    follower->held = module_hold(log->module, request, drop_follower, follower);
    DL_APPEND(log->followers, follower);
    return 0;
}

static void clear(struct log *log)
{
    for (size_t i = 0; i < log->ring_size; i++)
        free(STEAL(log->ring[i]));
}

static int on_clear(void *self, struct msg *request, struct error *err)
{
    struct log *log = self;

    clear(log);
    return module_respond(log->module, request, NULL);
}

static void *load(struct module *module, struct error *err)
{
    struct broker *broker = module_broker(module);
    const char *path = module_attr(module, "log-filename");
    FILE *file = NULL;

    if (path && broker->rank == 0) {
        int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (fd < 0 || !(file = fdopen(fd, "a")))
            return fail_null(err, "cannot open the log file %s: %m", path);
    }

    struct log *log = xmalloc(sizeof(*log));
    *log = (struct log){
        .module = module,
        .ring_size = attrs_number(broker, "log-ring-size"),
        .file = file,
    };
    log->ring = xcalloc(log->ring_size, sizeof(*log->ring));
    return broker->log = log;
}

static void unload(void *self)
{
    struct log *log = self;

    module_broker(log->module)->log = NULL;
    auto_file(&log->file);
    clear(log);
    free(log->ring);
    free(log);
}

const struct module_type log_service = {
    .name = "log",
    .load = load,
    .unload = unload,
    .handlers =
        (const struct handler[]){
            {"log.append", on_append},
            {"log.dmesg", on_dmesg, HANDLER_STREAMING},
            {"log.clear", on_clear},
            {0},
        },
};
