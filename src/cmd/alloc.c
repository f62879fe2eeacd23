#include <stdatomic.h>

#include "cmd/support/attachment.h"
#include "cmd/support/events.h"
#include "cmd/support/foreground.h"
#include "cmd/support/one_job.h"
#include "cmd/support/relay.h"
#include "cmd/support/subinstance.h"
#include "common/format/ioplan.h"
#include "common/format/jobid.h"

enum { FLAG_BG = FLAG_SUBINSTANCE_OWN };

/* In the background */

struct start_up {
    struct client *client;
    json_int_t id;
    bool ready;
    atomic_int signum; /* that made us cancel it */
};

/* A child writes its URI in a memo once it takes jobs. */
static void on_event(void *arg, struct msg *response)
{
    struct start_up *start_up = arg;
    AUTO(event) struct event event = {0};

    if (events_next(response, &event) && streq(event.name, "memo") &&
        json_object_get(event.context, "uri")) {
        start_up->ready = true;
        client_stop(start_up->client);
    }
}

/* Nobody has its id yet, so nobody else would end it. */
static void on_signal(void *arg, struct client *client, int signum)
{
    struct start_up *start_up = arg;

    if (atomic_exchange(&start_up->signum, signum))
        _exit(128 + signum);
    client_send(client, job_cancellation(start_up->id, "interrupted"), NULL,
                NULL);
}

static int run_in_background(struct cli *cli, const struct request *request,
                             const struct order *order)
{
    struct start_up start_up = {cli_client(cli)};

    if (request_value(request, FLAG_WAIT_EVENT))
        die("--wait-event does not go with --bg");
    subinstance_check(cli, request);
    relay_hold_signals();
    start_up.id = order_submit(order, cli, false);
    if (request_value(request, 'v'))
        fprintf(stderr, "jobid: %s\n", JOBID(start_up.id));
    events_watch(start_up.client, start_up.id, "eventlog", on_event, &start_up);
    relay_start(client_loop(start_up.client), on_signal, &start_up);
    cli_run(cli);
    relay_stop();
    if (start_up.signum) {
        complain("interrupted, so %s is cancelled", JOBID(start_up.id));
        return 128 + start_up.signum;
    }
    if (start_up.ready) {
        if (!request_value(request, FLAG_QUIET))
            puts(JOBID(start_up.id));
        return 0;
    }

    /* Its exceptions and output say why. */
    int code =
        attach_to_job(cli, &(struct attach_options){start_up.id, .quiet = true,
                                                    .read_only = true});
    complain("%s ended before its instance was ready", JOBID(start_up.id));
    return code ? code : EXIT_FAILURE;
}

/* In the foreground */

static json_t *shell_options(const struct order *order)
{
    return json_path_get(order->jobspec, "attributes.system.shell.options");
}

/* A command whose output is captured gets no terminal, which would mix its two
 * streams and end its lines in CRLF. */
static bool wants_terminal(const struct cli *cli, const struct request *request)
{
    return isatty(STDIN_FILENO) && !request_value(request, FLAG_INPUT) &&
           (cli->argc == 0 ||
            (isatty(STDOUT_FILENO) && !request_value(request, FLAG_OUTPUT) &&
             !request_value(request, FLAG_ERROR)));
}

/* What -o says of the terminal stands. */
static void give_terminal(const struct order *order)
{
    json_t *options = shell_options(order);
    json_t *pty = json_object_get(options, "pty");

    if (json_is_object(pty))
        json_object_update_missing_new(pty, xpack("{s:i}", "interactive", 1));
    else if (!pty || json_is_true(pty) || json_integer_value(pty))
        json_object_set_new(options, "pty", xpack("{s:i}", "interactive", 1));
}

static int run_attached(struct cli *cli, const struct request *request,
                        const struct order *order)
{
    json_t *options = shell_options(order);

    if (cli->argc == 0 && !json_object_get(options, "pty"))
        die("cannot start an interactive shell: standard input is not a "
            "terminal (give a command to run, or --bg)");
    subinstance_check(cli, request);
    /* The other brokers read nothing, and would hold up a long input. */
    return foreground_run(cli, request, order,
                          io_is_interactive(options) ? NULL : "0");
}

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {0};
    AUTO(order) struct order order = {0};

    subinstance_begin(&request, cli);
    request_add(&request, cli_flag(cli, "job-name"), "flux");
    request_read(&request, cli);
    bool background = request_value(&request, FLAG_BG);
    if (background && cli->argc == 0)
        request_add(&request, cli_flag(cli, "broker-opts"),
                    "-Sbroker.rc2_none=1");
    subinstance_order(&request, cli->argv, &order);
    if (!background && wants_terminal(cli, &request))
        give_terminal(&order);
    if (request_value(&request, FLAG_DRY_RUN)) {
        order_print(&order, JOBSPEC_NO_CC);
        return 0;
    }
    return (background ? run_in_background : run_attached)(cli, &request,
                                                           &order);
}

static const struct flag alloc_flags[] = {
    {FLAG_BG, "bg", NULL, "Print its id once it is ready, and leave it to run"},
    {0},
};

const struct command alloc_command = {
    "alloc",
    "[COMMAND [ARGS...]]",
    "Run a command or shell in an instance of its own",
    {subinstance_flags, alloc_flags, draft_flags},
    .wraps = true,
    .run = run};
