#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <sysexits.h>

#include "cmd/command.h"
#include "cmd/support/feeder.h"
#include "cmd/support/one_job.h"
#include "cmd/support/printer.h"
#include "cmd/support/relay.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/format/invocation.h"
#include "common/format/jobstate.h"
#include "common/format/stdio.h"

enum { ALL_STREAMS_AND_CREDIT = 1 | 2 | 8 }; /* RFC 42 */
enum { WINDOW_BYTES = 64 << 10 };

struct remote {
    struct execution *execution;
    int rank;
    uint32_t matchtag;
    atomic_int pid;   /* 0 unless it is running; the relay reads it */
    atomic_uint owed; /* a bit for each signal that waits for the pid */
    bool ended;
    json_int_t input_credit;
};

struct execution {
    struct client *client;
    struct remote *remotes;
    int count, code, interrupts;
    bool label, quiet, input_ended;
    struct printer printer;
    struct feeder feeder;
};

static void notify(struct remote *remote, const char *topic, json_t *json)
{
    json_object_set_new(json, "matchtag", json_integer(remote->matchtag));
    client_send(remote->execution->client,
                msg_request(remote->rank, topic, json), NULL, NULL);
}

static void read_input_if_room(struct execution *execution)
{
    for (int i = 0; i < execution->count; i++)
        if (!execution->remotes[i].ended &&
            execution->remotes[i].input_credit < FEEDER_PIECE_BYTES)
            return;
    if (!execution->input_ended)
        feeder_ask(&execution->feeder);
}

static void on_input(void *arg, const char *data, size_t size)
{
    struct execution *execution = arg;
    AUTO(json) json_t *io = stdio_encode("stdin", 0, data, size);

    execution->input_ended = size == 0;
    for (int i = 0; i < execution->count; i++) {
        execution->remotes[i].input_credit -= (json_int_t)size;
        if (!execution->remotes[i].ended)
            notify(&execution->remotes[i], "rexec.write",
                   xpack("{s:O}", "io", io));
    }
    read_input_if_room(execution);
}

static void print_output(struct remote *remote, json_t *io)
{
    struct execution *execution = remote->execution;
    AUTO(free) char *label =
        execution->label ? xasprintf("%d", remote->rank) : NULL;
    struct stdio_piece piece;
    struct error err;

    check(stdio_decode(&piece, io, &err), &err);
    AUTO(blob) struct blob *data = piece.data;
    if (!data)
        return;
    printer_write(&execution->printer,
                  streq(piece.stream, "stdout") ? STDOUT_FILENO : STDERR_FILENO,
                  label, data->data, data->size);
    notify(remote, "rexec.credit",
           xpack("{s:I}", "bytes", (json_int_t)data->size));
}

static void note_status(struct remote *remote, int wait_status)
{
    struct execution *execution = remote->execution;
    AUTO(free) char *how = process_describe_end(wait_status);

    execution->code = MAX(execution->code, process_exit_code(wait_status));
    if (wait_status && !execution->quiet)
        complain("rank %d %s", remote->rank, how);
}

static void note_end(struct remote *remote, struct msg *response)
{
    struct execution *execution = remote->execution;
    struct error err;

    remote->pid = 0;
    remote->ended = true;
    if (response->errnum != ENODATA && msg_check(response, &err) < 0) {
        int code = err.code == EHOSTUNREACH ? EX_NOHOST
                                            : process_spawn_exit_code(&err);
        complain("rank %d: %s", remote->rank, err.text);
        execution->code = MAX(execution->code, code);
    }
    read_input_if_room(execution);
}

/* Each thread calls this after it has set its half, so one of them sends. */
static void send_owed_signals(struct remote *remote, struct client *client)
{
    int pid = remote->pid;
    unsigned owed = pid ? atomic_exchange(&remote->owed, 0) : 0;

    for (int signum = 1; owed >>= 1; signum++)
        if (owed & 1)
            client_send(
                client,
                msg_request(remote->rank, "rexec.kill",
                            xpack("{s:i s:i}", "pid", pid, "signum", signum)),
                NULL, NULL);
}

static void on_news(void *arg, struct msg *response)
{
    struct remote *remote = arg;
    json_int_t credit = 0;
    int pid = 0, status = 0;
    const char *type;
    json_t *io = NULL;
    struct error err;

    if (msg_is_final(response)) {
        note_end(remote, response);
        return;
    }
    check(msg_unpack(response, &err, "{s:s s?i s?i s?o s?{s?I}}", "type", &type,
                     "pid", &pid, "status", &status, "io", &io, "channels",
                     "stdin", &credit),
          &err);
    if (streq(type, "started")) {
        remote->pid = pid;
        send_owed_signals(remote, remote->execution->client);
    } else if (streq(type, "output")) {
        print_output(remote, io);
    } else if (streq(type, "finished")) {
        note_status(remote, status);
    } else if (streq(type, "add-credit")) {
        remote->input_credit += credit;
        read_input_if_room(remote->execution);
    }
}

/* If we exit, the brokers kill the processes. */
static void relay_signal(void *arg, struct client *client, int signum)
{
    struct execution *execution = arg;
    bool any = false;

    for (int i = 0; i < execution->count; i++) {
        struct remote *remote = &execution->remotes[i];
        any = any || remote->pid;
        remote->owed |= 1U << signum;
        send_owed_signals(remote, client);
    }
    if (!any || (signum == SIGINT && ++execution->interrupts > 1))
        _exit(128 + signum);
}

static void get_job_ranks(struct cli *cli, const char *jobid,
                          struct idset *ranks)
{
    json_int_t id = cli_jobid(jobid);
    AUTO(json) json_t *job =
        job_require(cli_client(cli), id, xpack("[ss]", "state", "ranks"));
    int state = (int)json_integer_at(job, "state");
    struct error err;

    if (state != JOB_RUN)
        die("job %s is not running (its state is %s)", jobid,
            job_state_label(state)->name);
    check(idset_decode(ranks, json_string_at(job, "ranks"), &err), &err);
}

/* What is wanted and excluded counts among the job's nodes, if there is one. */
static void choose_ranks(struct cli *cli, struct idset *ranks,
                         const char *jobid, const char *wanted,
                         const char *excluded)
{
    AUTO(idset) struct idset all = {0}, chosen = {0}, unwanted = {0};
    struct error err;

    if (jobid) {
        get_job_ranks(cli, jobid, &all);
    } else {
        AUTO(free) char *text = cli_attr(cli, "size");
        idset_add_range(&all, 0, (int)strtol(text, NULL, 10) - 1);
    }
    int size = idset_count(&all), index = 0;
    if (streq(wanted, "all"))
        idset_add_range(&chosen, 0, size - 1);
    else
        check(idset_decode(&chosen, wanted, &err), &err);
    check(idset_decode(&unwanted, excluded, &err), &err);
    idset_subtract(&chosen, &unwanted);
    if (idset_empty(&chosen))
        die("no rank is left to run on");
    if (idset_next(&chosen, size - 1) != IDSET_NONE) {
        complain("there is no rank %d (the %s has %d)",
                 idset_next(&chosen, size - 1), jobid ? "job" : "instance",
                 size);
        _exit(EX_NOHOST);
    }
    IDSET_FOREACH (rank, &all)
        if (idset_has(&chosen, index++))
            idset_add(ranks, rank);
}

static json_t *describe_command(const struct cli *cli, const char *dir)
{
    AUTO(invocation) struct invocation invocation = {0};
    struct error err;

    strv_extend(&invocation.argv, cli->argv);
    env_load_user(&invocation.env);
    check(invocation_set_cwd(&invocation, dir, &err), &err);
    struct invocation_json json = invocation_encode(&invocation);
    return xpack("{s:{s:o s:o s:o s:o* s:{} s:[]} s:i s:i}", "cmd", "cmdline",
                 json.command, "env", json.environment, "cwd", json.cwd, "raw",
                 json.raw, "opts", "channels", "flags", ALL_STREAMS_AND_CREDIT,
                 "window", WINDOW_BYTES);
}

static void start_all(struct execution *execution, const struct idset *ranks,
                      json_t *request)
{
    execution->remotes =
        xcalloc(idset_count(ranks), sizeof(*execution->remotes));
    IDSET_FOREACH (rank, ranks) {
        struct remote *remote = &execution->remotes[execution->count++];
        remote->execution = execution;
        remote->rank = rank;
        remote->matchtag =
            client_stream(execution->client,
                          msg_request(rank, "rexec.exec", json_incref(request)),
                          on_news, remote);
    }
}

static int run(struct cli *cli)
{
    const char *wanted = "all", *excluded = "", *dir = NULL, *jobid = NULL;
    AUTO(idset) struct idset ranks = {0};
    struct execution execution = {0};
    bool no_input = false, verbose = false;

    for (int key; (key = cli_next(cli));) {
        if (key == 'r')
            wanted = cli->value;
        else if (key == 'x')
            excluded = cli->value;
        else if (key == 'd')
            dir = cli->value;
        else if (key == 'j')
            jobid = cli->value;
        verbose = verbose || key == 'v';
        execution.label = execution.label || key == 'l';
        execution.quiet = execution.quiet || key == 'q';
        no_input = no_input || key == 'n';
    }
    cli_expect(cli, 1, -1);
    choose_ranks(cli, &ranks, jobid, wanted, excluded);
    AUTO(json) json_t *request = describe_command(cli, dir);

    execution.client = cli_client(cli);
    feeder_init(&execution.feeder, client_loop(execution.client), on_input,
                &execution);
    double started = clock_steady();
    AUTO(free) char *where = idset_encode(&ranks);
    if (verbose)
        complain("starting %s on rank %s", cli->argv[0], where);
    start_all(&execution, &ranks, request);
    if (no_input)
        on_input(&execution, NULL, 0);
    relay_start(client_loop(cli_client(cli)), relay_signal, &execution);
    cli_run(cli);
    relay_stop();
    feeder_stop(&execution.feeder);
    free(execution.remotes);
    if (verbose)
        complain("ended with status %d after %.3f ms", execution.code,
                 (clock_steady() - started) * 1e3);
    return MAX(execution.code, execution.feeder.failed);
}

static const struct flag flags[] = {
    {'r', "rank", "IDSET", "Run on these ranks (default: all)"},
    {'x', "exclude", "IDSET", "But not on these"},
    {'j', "jobid", "JOBID", "Run on this job's nodes, counted from 0"},
    {'d', "dir", "DIR", "Run in this directory"},
    {'l', "label-io", NULL, "Start each line of output with its rank"},
    {'n', "noinput", NULL, "Give the command no input"},
    {'q', "quiet", NULL, "Do not say which ranks failed"},
    {'v', "verbose", NULL, "Say where it starts, and how long it took"},
    FLAG_LEFT_OUT(0, "with-imp", "an instance has one user"),
    FLAG_LEFT_OUT(0, "bg", NULL),
    FLAG_LEFT_OUT(0, "waitable", NULL),
    FLAG_LEFT_OUT(0, "label", NULL),
    FLAG_LEFT_OUT(0, "attach", NULL),
    {0},
};

const struct command exec_command = {
    "exec",
    "COMMAND [ARGS...]",
    "Run a command beside each broker, outside any job",
    {flags},
    .wraps = true,
    .run = run};
