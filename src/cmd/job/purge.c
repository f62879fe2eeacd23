#include <float.h>
#include <math.h>

#include "cmd/job/job.h"
#include "cmd/support/each_job.h"

enum { FLAG_AGE_LIMIT = FLAG_LONG_ONLY, FLAG_NUM_LIMIT };
enum { BATCH = 2000 }; /* small enough that other jobs' commits hardly wait */

/* Takes json. */
static json_int_t ask(struct cli *cli, const char *topic, json_t *json,
                      const char *key)
{
    AUTO(msg) struct msg *response = cli_call(cli, RANK_ANY, topic, json);
    struct error err;
    json_int_t count;

    check(msg_unpack(response, &err, "{s:I}", key, &count), &err);
    return count;
}

static json_int_t purge_by_limits(struct cli *cli, double age, int keep,
                                  bool force)
{
    json_int_t total = 0, count;

    do {
        count = ask(cli, "job-manager.purge",
                    xpack("{s:f s:i s:i s:b}", "age_limit", age, "num_limit",
                          keep, "batch", BATCH, "force", force),
                    "count");
        total += count;
    } while (force && count == BATCH);
    return total;
}

/* One that cannot go does not keep the others. */
static json_int_t purge_named(struct cli *cli, bool force)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    json_int_t count = 0;
    struct error err;
    size_t index;
    json_t *id;

    json_array_foreach (ids, index, id) {
        AUTO(msg) struct msg *response = client_call(
            cli_client(cli),
            msg_request(RANK_ANY, "job-manager.purge-id",
                        xpack("{s:O s:i}", "id", id, "force", force)),
            &err);
        if (response)
            count++;
        else
            complain("%s", err.text);
    }
    return count;
}

static int run(struct cli *cli)
{
    bool force = false;
    double age = -1;
    int keep = -1;

    for (int key; (key = cli_next(cli));) {
        if (key == FLAG_AGE_LIMIT)
            age = fmin(cli_duration(cli), FLT_MAX); /* JSON has no infinity */
        else if (key == FLAG_NUM_LIMIT)
            keep = cli_int(cli, 0, INT32_MAX);
        else
            force = true;
    }
    if (cli->argc > 0 && (age >= 0 || keep >= 0))
        die("give either job ids or limits");
    json_int_t count = cli->argc > 0 ? purge_named(cli, force)
                                     : purge_by_limits(cli, age, keep, force);
    if (cli->argc > 0 && count == 0)
        return EXIT_FAILURE;
    json_int_t left = ask(cli, "job-manager.stats-get", NULL, "inactive_jobs");
    if (force)
        printf("purged %lld inactive jobs, %lld remaining\n", count, left);
    else
        printf("use --force to purge %lld of %lld inactive jobs\n", count,
               left);
    return count < cli->argc ? EXIT_FAILURE : 0;
}

static const struct flag flags[] = {
    {FLAG_AGE_LIMIT, "age-limit", "DURATION", "Those that ended longer ago"},
    {FLAG_NUM_LIMIT, "num-limit", "N", "All but the last N to end"},
    {'f', "force", NULL, "Do it, rather than count them"},
    {0},
};

const struct command job_purge_command = {
    "purge",
    "[JOBID...]",
    "Forget inactive jobs and their output",
    {flags},
    .run = run};
