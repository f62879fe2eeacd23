#include "cmd/support/attachment.h"

#include <signal.h>
#include <stdatomic.h>

#include "cmd/support/await.h"
#include "cmd/support/console.h"
#include "cmd/support/events.h"
#include "cmd/support/feeder.h"
#include "cmd/support/mpir.h"
#include "cmd/support/one_job.h"
#include "cmd/support/patience.h"
#include "cmd/support/printer.h"
#include "cmd/support/relay.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/format/ioplan.h"
#include "common/format/jobid.h"

enum { WINDOW_BYTES = 1 << 20, DETACH_KEY = ']' & 0x1f };

/* For this long after a Ctrl-C, Ctrl-Z detaches. */
#define DETACH_CHORD_S 2.0

struct attachment {
    const struct attach_options *options;
    struct client *client;
    struct printer printer;
    struct feeder feeder;
    struct mpir mpir;
    double origin; /* the job's first timestamp */
    struct patience patience;
    struct signals window;
    bool on_console, takes_input, detached;
    int code;
    bool fatal, cut_off, input_ended, event_missed;
    int interrupts;      /* the relay's */
    atomic_int own_code; /* if we cancelled the job, our exit code */
};

static _Noreturn void exit_at_once(int code)
{
    console_restore();
    _exit(code);
}

static _Atomic double interrupted_at;

static void on_suspend(int signum)
{
    static const char news[] = "\nflux-job: detached; the job goes on\n";

    if (clock_steady() - interrupted_at < DETACH_CHORD_S)
        _exit(write(STDERR_FILENO, news, strlen(news)) < 0);
    raise(signum);
}

static void offer_to_detach(void)
{
    interrupted_at = clock_steady();
    sigaction(SIGTSTP,
              &(struct sigaction){.sa_handler = on_suspend,
                                  .sa_flags = SA_RESETHAND | SA_RESTART},
              NULL);
}

static void relay_signal(void *arg, struct client *client, int signum)
{
    struct attachment *attachment = arg;
    const struct attach_options *options = attachment->options;
    int interrupts = signum == SIGINT ? ++attachment->interrupts : 0;
    bool asks_to_stop =
        signum == SIGINT || signum == SIGTERM || signum == SIGHUP;
    struct error err;

    if (interrupts == 1 && options->interrupt_cancels) {
        interrupts = ++attachment->interrupts;
        attachment->own_code = 128 + signum;
    }
    if (interrupts > 2)
        exit_at_once(128 + signum);
    if (interrupts == 2) {
        msg_unref(client_call(
            client, job_cancellation(options->id, "interrupted"), &err));
        return;
    }
    AUTO(msg) struct msg *sent =
        client_call(client,
                    msg_request(RANK_ANY, "job-manager.kill",
                                xpack("{s:I s:i s:b}", "id", options->id,
                                      "signum", signum, "last", asks_to_stop)),
                    &err);
    bool pending = !sent && err.code == EINVAL;
    if (pending && options->owns_job) {
        attachment->own_code = 128 + signum;
        msg_unref(client_call(
            client, job_cancellation(options->id, "interrupted"), &err));
    } else if (!sent && (!pending || signum != SIGINT)) {
        /* There is no task to take it, so it is ours. */
        exit_at_once(128 + signum);
    } else if (signum == SIGINT && isatty(STDERR_FILENO)) {
        offer_to_detach();
        complain("press Ctrl-C again to cancel %s, or Ctrl-Z to detach",
                 JOBID(options->id));
    }
}

/* As in `flux run yes | head`, where the command itself would get SIGPIPE. */
static void on_broken_output(void *arg, int reason)
{
    struct attachment *attachment = arg;

    attachment->cut_off = true;
    attachment->own_code = reason == EPIPE ? 128 + SIGPIPE : EXIT_FAILURE;
    client_send(attachment->client,
                job_cancellation(attachment->options->id,
                                 "its output could not be written"),
                NULL, NULL);
}

static void on_input_taken(void *arg, struct msg *response)
{
    struct attachment *attachment = arg;
    struct error err;

    if (attachment->input_ended)
        return; /* nothing is lost */
    if (msg_check(response, &err) == 0) {
        feeder_ask(&attachment->feeder);
        return;
    }
    console_restore();     /* so that Ctrl-C works */
    if (err.code == EPIPE) /* the tasks that we fed are gone */
        return;
    if (err.code == EINVAL && !attachment->options->owns_job)
        die("cannot send standard input: %s", err.text);
    complain("cannot send standard input: %s", err.text);
    attachment->feeder.failed = true;
    if (attachment->options->owns_job)
        client_send(attachment->client,
                    job_cancellation(attachment->options->id,
                                     "its input could not be sent"),
                    NULL, NULL);
}

static void send_input(struct attachment *attachment, const char *data,
                       size_t size, bool eof)
{
    const struct attach_options *options = attachment->options;
    struct msg *request =
        msg_request(RANK_ANY, "job-io.write",
                    xpack("{s:I s:b s:s*}", "id", options->id, "eof", eof,
                          "tasks", options->stdin_ranks));

    attachment->input_ended = eof;
    client_send(attachment->client,
                msg_with_bulk(request, size ? blob_create(data, size) : NULL),
                on_input_taken, attachment);
}

static void on_input(void *arg, const char *data, size_t size)
{
    struct attachment *attachment = arg;

    if (!attachment->on_console) {
        send_input(attachment, data, size, size == 0);
        return;
    }
    /* A raw terminal has no end of file, so that is a hangup. */
    const char *key = size ? memchr(data, DETACH_KEY, size) : NULL;
    if (size > 0)
        send_input(attachment, data, key ? (size_t)(key - data) : size, false);
    if (key) {
        attachment->detached = true;
        client_stop(attachment->client);
    }
}

static void on_no_input(void *arg)
{
    ((struct attachment *)arg)->takes_input = false;
}

static void on_window_change(void *arg, int signum, bool from_terminal)
{
    struct attachment *attachment = arg;
    int rows, columns;

    if (signum == SIGCONT) /* whoever had the terminal has set its modes */
        console_take();
    if (console_size(&rows, &columns))
        client_send(
            attachment->client,
            msg_request(RANK_ANY, "job-io.resize",
                        xpack("{s:I s:i s:i}", "id", attachment->options->id,
                              "rows", rows, "columns", columns)),
            NULL, NULL);
}

static void begin_input(struct attachment *attachment)
{
    struct error err;

    attachment->on_console = attachment->printer.interactive && console_take();
    if (attachment->on_console) {
        check(signals_start(&attachment->window,
                            client_loop(attachment->client),
                            (int[]){SIGWINCH, SIGCONT, 0}, on_window_change,
                            attachment, &err),
              &err);
        on_window_change(attachment, SIGWINCH, false);
    }
    if (attachment->options->stdin_ranks) /* the others need not wait for us */
        send_input(attachment, NULL, 0, false);
    else
        feeder_ask(&attachment->feeder);
}

static void watch_patiently(struct attachment *attachment)
{
    const struct attach_options *options = attachment->options;

    if (options->show_status || !options->quiet)
        patience_start(&attachment->patience, options->id,
                       options->show_status);
}

static void report_exception(struct attachment *attachment,
                             const struct event *event)
{
    const char *type = "", *note = "";
    int severity = 0;

    json_unpack(event->context, "{s?s s?i s?s}", "type", &type, "severity",
                &severity, "note", &note);
    attachment->fatal = attachment->fatal || severity == 0;
    if (attachment->cut_off)
        return;
    console_cook(true);
    complain("%.3fs: job.exception %s type=%s severity=%d%s%s",
             event->timestamp - attachment->origin,
             JOBID(attachment->options->id), type, severity, *note ? " " : "",
             note);
    console_cook(false);
}

static void show_event(const struct attachment *attachment, const char *log,
                       const struct event *event)
{
    AUTO(free) char *context =
        event->context ? json_print_ascii(event->context) : NULL;

    relay_hurry();
    console_cook(true);
    fprintf(stderr, "%.3fs: %s.%s%s%s\n", event->timestamp - attachment->origin,
            log, event->name, context ? " " : "", context ? context : "");
    console_cook(false);
}

static void on_exec_event(void *attachment, struct msg *response)
{
    AUTO(event) struct event event = {0};

    if (events_next(response, &event))
        show_event(attachment, "exec", &event);
}

static json_t *heeded_events(void)
{
    return xpack("[s s s s s]", "submit", "exception", "start", "finish",
                 "clean");
}

static void on_event(void *arg, struct msg *response)
{
    struct attachment *attachment = arg;
    const struct attach_options *options = attachment->options;
    AUTO(event) struct event event = {0};

    if (!events_next(response, &event))
        return;
    if (attachment->origin == 0) {
        attachment->origin = event.timestamp;
        watch_patiently(attachment);
    }
    if (options->show_events)
        show_event(attachment, "job", &event);

    if (streq(event.name, "exception"))
        report_exception(attachment, &event);
    if (streq(event.name, "exception") && !attachment->fatal)
        watch_patiently(attachment); /* a retry goes through the queue again */
    if (streq(event.name, "start") || streq(event.name, "clean"))
        patience_stop(&attachment->patience);
    if (streq(event.name, "start"))
        mpir_start(&attachment->mpir);
    if (streq(event.name, "start") && attachment->takes_input)
        begin_input(attachment);
    if (streq(event.name, "finish")) {
        attachment->code =
            process_exit_code((int)json_integer_at(event.context, "status"));
        attachment->input_ended = true;
        feeder_stop(&attachment->feeder);
    }
}

/* At "finish" and later, we go on to see the output through. */
static void on_awaited(void *arg, struct msg *response)
{
    struct attachment *attachment = arg;
    json_t *job = json_object_get(msg_json(response), "job");

    if (!json_is_true(json_object_get(msg_json(response), "reached")))
        attachment->event_missed = true;
    else if (!json_object_get(job, "waitstatus") &&
             !json_object_get(job, "exception_type"))
        client_stop(attachment->client);
}

static int conclude(const struct attachment *attachment)
{
    int code = attachment->code;

    if (attachment->detached) {
        fputc('\n', stderr);
        complain("detached; to go back: flux job attach %s",
                 JOBID(attachment->options->id));
        return 0;
    }
    if (attachment->own_code)
        return attachment->own_code;
    if (attachment->fatal || attachment->feeder.failed)
        return code ? code : EXIT_FAILURE;
    if (attachment->event_missed) {
        complain("the job ended without the event '%s'",
                 attachment->options->wait_event);
        return code ? code : EXIT_FAILURE;
    }
    if (attachment->options->quiet)
        return code;
    if (code > 128 && code - 128 < NSIG)
        complain("task(s) %s", strsignal(code - 128));
    else if (code)
        complain("task(s) exited with exit code %d", code);
    return code;
}

void attach_prepare(json_t *jobspec)
{
    json_t *options = json_path_get(jobspec, "attributes.system.shell.options");
    int rows, columns;

    if (io_is_interactive(options) && console_size(&rows, &columns))
        json_object_update_missing_new(
            json_object_get(options, "pty"),
            xpack("{s:i s:i}", "rows", rows, "columns", columns));
}

int attach_to_job(struct cli *cli, const struct attach_options *options)
{
    struct client *client = cli_client(cli);
    struct attachment attachment = {
        .options = options,
        .client = client,
        .printer = {.label_rank = options->label,
                    .label_stream = options->label_stream,
                    .quiet = options->quiet,
                    .tail = options->tail,
                    .tail_lines = options->tail_lines,
                    .on_no_input = on_no_input,
                    .arg = &attachment},
        .mpir = {client, options->id, options->read_only, options->debug},
        .takes_input = !options->read_only,
    };
    struct error err;

    if (options->owns_job) {
        signals_block((int[]){SIGPIPE, 0});
        attachment.printer.on_broken = on_broken_output;
    }
    patience_init(&attachment.patience, client,
                  isatty(STDERR_FILENO) && !options->show_events);
    feeder_init(&attachment.feeder, client_loop(client), on_input, &attachment);
    printer_follow(&attachment.printer, client, options->id, WINDOW_BYTES);
    events_watch_only(client, options->id, "eventlog",
                      options->show_events ? NULL : heeded_events(), on_event,
                      &attachment);
    if (options->show_exec)
        events_watch(client, options->id, "guest.exec.eventlog", on_exec_event,
                     &attachment);
    if (options->wait_event)
        client_send(client, await_request(options->id, options->wait_event),
                    on_awaited, &attachment);

    if (!options->read_only)
        relay_start(client_loop(client), relay_signal, &attachment);
    int result = client_run(client, &err);
    console_restore();
    check(result, &err);
    signals_stop(&attachment.window, client_loop(client));
    if (!options->read_only)
        relay_stop();
    patience_stop(&attachment.patience);
    mpir_stop(&attachment.mpir);
    printer_clear(&attachment.printer);
    return conclude(&attachment);
}
