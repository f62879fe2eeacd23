#include "cmd/job/job.h"
#include "common/format/jobid.h"

static int run(struct cli *cli)
{
    enum jobid_form form = JOBID_DEC;
    AUTO(free) char *line = NULL;
    size_t room = 0;
    struct error err;

    while (cli_next(cli))
        check(jobid_form_decode(cli->value, &form, &err), &err);
    for (int i = 0; i < cli->argc; i++)
        puts(jobid_encode(cli_jobid(cli->argv[i]), form).text);
    while (cli->argc == 0 && getline(&line, &room, stdin) >= 0) {
        line[strcspn(line, "\r\n")] = '\0';
        if (*line)
            puts(jobid_encode(cli_jobid(line), form).text);
    }
    return 0;
}

static const struct flag flags[] = {
    {'t', "to", "FORM", "dec (the default), f58, hex, dothex or kvs"}, {0}};

const struct command job_id_command = {
    "id",
    "[JOBID...]",
    "Write job ids, or those on standard input, in another form",
    {flags},
    .run = run};
