#include "cmd/support/attachment.h"

#include <signal.h>
#include <stdatomic.h>

#include "cmd/support/await.h"
#include "cmd/support/events.h"
#include "cmd/support/feeder.h"
#include "cmd/support/mpir.h"
#include "cmd/support/printer.h"
#include "cmd/support/relay.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/format/jobid.h"

enum { WINDOW_BYTES = 1 << 20 };

/* How long a job may wait before a person at a terminal is told so. */
#define PATIENCE_S 2.0

struct attachment {
    const struct attach_options *options;
    struct client *client;
    struct printer printer;
    struct feeder feeder;
    struct mpir mpir;
    struct event_style style;
    ev_timer patience;
    int code;
    bool fatal, cut_off, input_ended, event_missed;
    int interrupts;      /* the relay's */
    atomic_int own_code; /* if we cancelled the job, our exit code */
};

static struct msg *cancellation(const struct attachment *attachment,
                                const char *note)
{
    return msg_request(RANK_ANY, "job-manager.raise",
                       xpack("{s:I s:s s:i s:s}", "id", attachment->options->id,
                             "type", "cancel", "severity", 0, "note", note));
}

static void relay_signal(void *arg, struct client *client, int signum)
{
    struct attachment *attachment = arg;
    const struct attach_options *options = attachment->options;
    int interrupts = signum == SIGINT ? ++attachment->interrupts : 0;
    struct error err;

    if (interrupts > 2)
        _exit(128 + signum);
    if (interrupts == 2) {
        msg_unref(
            client_call(client, cancellation(attachment, "interrupted"), &err));
        return;
    }
    AUTO(msg) struct msg *sent = client_call(
        client,
        msg_request(RANK_ANY, "job-manager.kill",
                    xpack("{s:I s:i}", "id", options->id, "signum", signum)),
        &err);
    bool pending = !sent && err.code == EINVAL;
    if (pending && options->owns_job) {
        attachment->own_code = 128 + signum;
        msg_unref(
            client_call(client, cancellation(attachment, "interrupted"), &err));
    } else if (!sent && (!pending || signum != SIGINT)) {
        _exit(128 + signum); /* there is no task to take it, so it is ours */
    } else if (signum == SIGINT && isatty(STDERR_FILENO)) {
        complain("press Ctrl-C again to cancel %s", JOBID(options->id));
    }
}

/* As in `flux run yes | head`, where the command itself would get SIGPIPE. */
static void on_broken_output(void *arg, int reason)
{
    struct attachment *attachment = arg;

    attachment->cut_off = true;
    attachment->own_code = reason == EPIPE ? 128 + SIGPIPE : EXIT_FAILURE;
    client_send(attachment->client,
                cancellation(attachment, "its output could not be written"),
                NULL, NULL);
}

static void on_input_taken(void *arg, struct msg *response)
{
    struct attachment *attachment = arg;
    struct error err;

    if (attachment->input_ended || response->errnum == EPIPE)
        return; /* nothing is lost, or the job is over */
    if (msg_check(response, &err) == 0) {
        feeder_ask(&attachment->feeder);
        return;
    }
    complain("cannot send standard input: %s", err.text);
    attachment->feeder.failed = true;
}

static void on_input(void *arg, const char *data, size_t size)
{
    struct attachment *attachment = arg;
    struct msg *request = msg_request(
        RANK_ANY, "job-io.write",
        xpack("{s:I s:b}", "id", attachment->options->id, "eof", size == 0));

    attachment->input_ended = size == 0;
    client_send(attachment->client,
                msg_with_bulk(request, size ? blob_create(data, size) : NULL),
                on_input_taken, attachment);
}

static void on_impatience(struct ev_loop *loop, ev_timer *timer, int events)
{
    const struct attachment *attachment = timer->data;
    complain("%s is waiting for resources", JOBID(attachment->options->id));
}

static void report_exception(struct attachment *attachment,
                             const struct event *event)
{
    const char *type = "", *note = "";
    int severity = 0;

    json_unpack(event->context, "{s?s s?i s?s}", "type", &type, "severity",
                &severity, "note", &note);
    attachment->fatal = attachment->fatal || severity == 0;
    if (!attachment->cut_off)
        complain("%.3fs: job.exception %s type=%s severity=%d%s%s",
                 event->timestamp - attachment->style.origin,
                 JOBID(attachment->options->id), type, severity,
                 *note ? " " : "", note);
}

static void on_event(void *arg, struct msg *response)
{
    struct attachment *attachment = arg;
    const struct attach_options *options = attachment->options;
    AUTO(event) struct event event = {0};

    if (!events_next(response, &event))
        return;
    if (attachment->style.origin == 0)
        attachment->style.origin = event.timestamp;
    if (options->show_events)
        event_print(&attachment->style, &event, stderr);

    if (streq(event.name, "exception"))
        report_exception(attachment, &event);
    if (streq(event.name, "alloc") || streq(event.name, "clean"))
        ev_timer_stop(client_loop(attachment->client), &attachment->patience);
    if (streq(event.name, "start"))
        mpir_start(&attachment->mpir);
    if (streq(event.name, "start") && !options->read_only)
        feeder_ask(&attachment->feeder);
    if (streq(event.name, "finish")) {
        attachment->code = process_exit_code(
            (int)json_integer_value(json_object_get(event.context, "status")));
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

    if (attachment->own_code)
        return attachment->own_code;
    if (attachment->fatal || attachment->feeder.failed)
        return code ? code : EXIT_FAILURE;
    if (attachment->event_missed) {
        complain("the job ended without the event '%s'",
                 attachment->options->wait_event);
        return code ? code : EXIT_FAILURE;
    }
    if (code > 128 && code - 128 < NSIG)
        complain("task(s) %s", strsignal(code - 128));
    else if (code)
        complain("task(s) exited with exit code %d", code);
    return code;
}

int attach_to_job(struct cli *cli, const struct attach_options *options)
{
    struct client *client = cli_client(cli);
    struct attachment attachment = {
        .options = options,
        .client = client,
        .printer = {.label_rank = options->label, .arg = &attachment},
        .mpir = {client, options->id, options->read_only, options->debug},
        .style = {.time = TIME_OFFSET},
    };
    struct relay relay;

    if (options->owns_job) {
        signals_block((int[]){SIGPIPE, 0});
        attachment.printer.on_broken = on_broken_output;
    }
    feeder_init(&attachment.feeder, client_loop(client), on_input, &attachment);
    ev_timer_init(&attachment.patience, on_impatience, PATIENCE_S, 0);
    attachment.patience.data = &attachment;
    if (isatty(STDERR_FILENO))
        ev_timer_start(client_loop(client), &attachment.patience);
    printer_follow(&attachment.printer, client, options->id, WINDOW_BYTES);
    events_watch(client, options->id, "eventlog", on_event, &attachment);
    if (options->wait_event)
        client_send(client, await_request(options->id, options->wait_event),
                    on_awaited, &attachment);

    if (!options->read_only)
        relay_start(&relay, relay_signal, &attachment);
    cli_run(cli);
    if (!options->read_only)
        relay_stop(&relay);
    mpir_stop(&attachment.mpir);
    printer_clear(&attachment.printer);
    return conclude(&attachment);
}
