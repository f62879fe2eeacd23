#include "cmd/job/job.h"
#include "cmd/support/attachment.h"

enum { FLAG_READ_ONLY = FLAG_LONG_ONLY, FLAG_DEBUG };

static int run(struct cli *cli)
{
    struct attach_options options = {0};

    for (int key; (key = cli_next(cli));) {
        options.label = options.label || key == 'l';
        options.show_events = options.show_events || key == 'E';
        options.read_only = options.read_only || key == FLAG_READ_ONLY;
        options.debug = options.debug || key == FLAG_DEBUG;
        if (key == 'w')
            options.wait_event = cli->value;
    }
    cli_expect(cli, 1, 1);
    options.id = cli_jobid(cli->argv[0]);
    return attach_to_job(cli, &options);
}

static const struct flag flags[] = {
    {'l', "label-io", NULL, "Start each line with its task's rank"},
    {'E', "show-events", NULL, "Show the job's events on stderr"},
    {'w', "wait-event", "NAME", "Return when the job has this event"},
    {FLAG_READ_ONLY, "read-only", NULL, "Send the job no input and no signal"},
    {FLAG_DEBUG, "debug", NULL, "Show the tasks to a parallel debugger (MPIR)"},
    {0},
};

const struct command job_attach_command = {
    "attach",
    "JOBID",
    "Show a job's output, give it input, and take its status",
    {flags},
    .run = run};
