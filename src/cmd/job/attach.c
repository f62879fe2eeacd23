#include "cmd/job/job.h"
#include "cmd/support/attachment.h"

enum { FLAG_DEBUG = FLAG_LONG_ONLY, FLAG_SHOW_STATUS, FLAG_TAIL };

static const char *read_ranks(const struct cli *cli)
{
    AUTO(idset) struct idset ranks = {0};
    struct error err;

    if (streq(cli->value, "all"))
        return NULL;
    if (idset_decode(&ranks, cli->value, &err) < 0)
        die("--stdin-ranks: %s", err.text);
    return cli->value;
}

static int run(struct cli *cli)
{
    struct attach_options options = {0};

    for (int key; (key = cli_next(cli));) {
        options.label |= key == 'l';
        options.show_events |= key == 'E';
        options.show_exec |= key == 'X';
        options.show_status |= key == FLAG_SHOW_STATUS;
        options.quiet |= key == 'q';
        options.read_only |= key == 'r';
        options.debug |= key == FLAG_DEBUG;
        options.tail |= key == FLAG_TAIL;
        if (key == FLAG_TAIL)
            options.tail_lines = cli->value ? cli_int(cli, 0, INT32_MAX) : 10;
        else if (key == 'i')
            options.stdin_ranks = read_ranks(cli);
        else if (key == 'w')
            options.wait_event = cli->value;
    }
    cli_expect(cli, 1, 1);
    if (options.stdin_ranks && options.read_only)
        die("--stdin-ranks makes no sense with --read-only");
    options.id = cli_jobid(cli->argv[0]);
    return attach_to_job(cli, &options);
}

static const struct flag flags[] = {
    {'l', "label-io", NULL, "Start each line with its task's rank"},
    {FLAG_TAIL, "tail", "[N]",
     "Of the output so far, show the last N (10) lines"},
    {'i', "stdin-ranks", "RANKS",
     "Send input to these tasks, and close the others'"},
    {'r', "read-only", NULL, "Send the job no input and no signal"},
    {'w', "wait-event", "NAME", "Return when the job has this event"},
    {'E', "show-events", NULL, "Show the job's events on stderr"},
    {'X', "show-exec", NULL, "Show its exec events on stderr"},
    {FLAG_SHOW_STATUS, "show-status", NULL,
     "Say at once if the job is waiting"},
    {'q', "quiet", NULL, "Print no notes, but for exceptions"},
    {FLAG_DEBUG, "debug", NULL, "Show the tasks to a parallel debugger (MPIR)"},
    {'u', "unbuffered", NULL, "No effect: input is never held back"},
    {'v', "verbose", NULL, "No effect"},
    {0},
};

const struct command job_attach_command = {
    "attach",
    "JOBID",
    "Show a job's output, give it input, and take its status",
    {flags},
    .run = run};
