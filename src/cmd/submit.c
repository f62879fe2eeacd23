#include "cmd/support/placing.h"
#include "cmd/support/submitter.h"

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {0};

    request_read(&request, cli);
    cli_expect(cli, 1, -1);
    strv_extend(&request.argv, cli->argv);
    if (order_preview(&request, cli))
        return 0;

    struct submitter *submitter = submitter_create(cli, &request);
    submitter_check(submitter, &request, NULL);
    submitter_send(submitter, &request, NULL);
    return submitter_finish(submitter);
}

const struct command submit_command = {
    "submit",
    "COMMAND [ARGS...]",
    "Queue a job, and print its id",
    {size_flags, placing_flags, draft_flags, submitter_flags},
    .wraps = true,
    .run = run};
