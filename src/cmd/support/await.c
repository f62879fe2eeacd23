#include "cmd/support/await.h"

#include <sys/param.h>

#include "cmd/support/patience.h"
#include "common/base/process.h"
#include "common/format/jobid.h"

/* Together these bound what the broker holds for us, however many jobs. */
enum { MOST_AT_ONCE = 1024, WINDOW_BYTES = 64 << 10 };

/* So that the broker is not woken with a question for each answer. */
enum { ASKED_TOGETHER = 128 };

/* So that we are not woken for each answer, while many are still to come. */
#define NAP_S 0.004

struct wait {
    const struct await_options *options;
    struct client *client;
    json_t *ids;
    size_t asked, over;
    int code;
    struct patience patience; /* about the last job, as the likeliest to wait */
};

struct msg *await_request(json_int_t id, const char *event)
{
    return msg_request(RANK_ANY, "job-info.await",
                       xpack("{s:I s:o}", "id", id, "event", json_text(event)));
}

static int judge(const struct await_options *options, json_t *job, bool reached)
{
    const char *type = NULL, *note = "";
    int status = 0, severity = -1;
    json_int_t id = 0;

    json_unpack(job, "{s:I s?i s?s s?i s?s}", "id", &id, "waitstatus", &status,
                "exception_type", &type, "exception_severity", &severity,
                "exception_note", &note);
    int code = process_exit_code(status);
    bool to_the_end =
        streq(options->event, "clean") || streq(options->event, "finish");

    if (reached && !to_the_end)
        return 0;
    if (severity == 0) {
        if (options->name_exceptions)
            complain("%s: exception type=%s%s%s", JOBID(id), type,
                     *note ? " " : "", note);
        return options->exception_code >= 0 ? options->exception_code
                                            : MAX(code, 1);
    }
    if (!reached) {
        complain("%s ended without the event '%s'", JOBID(id), options->event);
        return MAX(code, 1);
    }
    if (options->name_codes)
        complain("%s: exited with exit code %d", JOBID(id), code);
    return code;
}

static void note_over(void *arg);

static void on_answer(void *arg, struct msg *response)
{
    struct wait *wait = arg;
    struct error err;
    int reached, code = EXIT_FAILURE;
    json_t *job;

    if (msg_unpack(response, &err, "{s:b s:o}", "reached", &reached, "job",
                   &job) < 0)
        complain("%s", err.text);
    else
        code = judge(wait->options, job, reached);
    wait->code = MAX(wait->code, code);
    if (wait->options->on_judged)
        wait->options->on_judged(wait->options->arg, code);
    if (!wait->options->printer) /* or else it is over when its output is */
        note_over(wait);
}

static void ask_for_more(struct wait *wait)
{
    size_t end = MIN(json_array_size(wait->ids), wait->over + MOST_AT_ONCE);

    while (wait->asked < end) {
        json_int_t id =
            json_integer_value(json_array_get(wait->ids, wait->asked++));
        if (wait->options->printer)
            printer_follow(wait->options->printer, wait->client, id,
                           WINDOW_BYTES);
        client_send(wait->client, await_request(id, wait->options->event),
                    on_answer, wait);
    }
}

/* A reader of output cannot wait for company: its job may be held up for it. */
static void note_over(void *arg)
{
    struct wait *wait = arg;

    if (++wait->over % ASKED_TOGETHER == 0 || wait->options->printer)
        ask_for_more(wait);
    bool many = wait->asked - wait->over > ASKED_TOGETHER;
    ev_set_io_collect_interval(client_loop(wait->client),
                               many && !wait->options->printer ? NAP_S : 0);
}

int await_jobs(struct cli *cli, json_t *ids,
               const struct await_options *options)
{
    struct wait wait = {options, cli_client(cli), ids};

    if (options->printer) {
        options->printer->on_followed = note_over;
        options->printer->arg = &wait;
    }
    ask_for_more(&wait);
    patience_init(&wait.patience, wait.client, false);
    patience_start(
        &wait.patience,
        json_integer_value(json_array_get(ids, json_array_size(ids) - 1)),
        false);
    cli_run(cli);
    patience_stop(&wait.patience);
    return wait.code;
}
