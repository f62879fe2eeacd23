#include "cmd/job/job.h"
#include "cmd/support/events.h"
#include "cmd/support/one_job.h"

static void on_event(void *style, struct msg *response)
{
    AUTO(event) struct event event = {0};

    if (events_next(response, &event))
        event_print(style, &event, stdout);
}

static void print_so_far(struct cli *cli, json_int_t id,
                         struct event_style *style)
{
    AUTO(free) char *log = job_look_up(cli, id, event_style_path(style));
    struct error err;

    for (const char *next = log; *next;) {
        AUTO(event) struct event event = {0};
        check(event_decode(&event, &next, &err), &err);
        event_print(style, &event, stdout);
    }
}

static int run(struct cli *cli)
{
    struct event_style style = {0};
    bool follow = false;

    for (int key; (key = cli_next(cli));) {
        if (key == 'F')
            follow = true;
        else
            event_style_add(&style, cli);
    }
    cli_expect(cli, 1, 1);
    json_int_t id = cli_jobid(cli->argv[0]);
    if (follow) {
        events_watch(cli_client(cli), id, event_style_path(&style), on_event,
                     &style);
        cli_run(cli);
    } else if (streq(event_style_path(&style), "guest.output")) {
        /* It may be too long for a lookup. */
        client_stream(
            cli_client(cli),
            msg_request(RANK_ANY, "job-info.eventlog-watch",
                        xpack("{s:I s:s s:i s:b}", "id", id, "path",
                              "guest.output", "flags", 0, "so_far", true)),
            on_event, &style);
        cli_run(cli);
    } else {
        print_so_far(cli, id, &style);
    }
    return 0;
}

static const struct flag flags[] = {
    {'F', "follow", NULL, "Go on until the job is inactive"}, {0}};

const struct command job_eventlog_command = {"eventlog",
                                             "JOBID",
                                             "Show a job's events",
                                             {flags, event_flags},
                                             .run = run};
