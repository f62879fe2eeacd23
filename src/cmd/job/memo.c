#include "cmd/job/job.h"

static int run(struct cli *cli)
{
    json_t *memo = json_object();
    struct error err;

    cli_next(cli);
    cli_expect(cli, 2, -1);
    for (int i = 1; i < cli->argc; i++) {
        AUTO(free) char *key = text_to_utf8(cli->argv[i]);
        char *text = strchr(key, '=');
        if (!text)
            die("'%s' is not KEY=VALUE", key);
        *text++ = '\0';
        json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
        check(json_path_set(memo, key, value ? value : json_string(text), &err),
              &err);
    }
    msg_unref(cli_call(cli, RANK_ANY, "job-manager.memo",
                       xpack("{s:I s:b s:o}", "id", cli_jobid(cli->argv[0]),
                             "volatile", false, "memo", memo)));
    return 0;
}

static const struct flag flags[] = {
    FLAG_LEFT_OUT(0, "volatile", "every memo is in the eventlog"), {0}};

const struct command job_memo_command = {"memo",
                                         "JOBID KEY=VALUE...",
                                         "Attach notes to an active job",
                                         {flags},
                                         .run = run};
