#include <math.h>

#include "cmd/job/job.h"
#include "cmd/support/await.h"
#include "cmd/support/deadline.h"
#include "cmd/support/proctable.h"
#include "common/format/jobid.h"

struct query {
    struct client *client;
    json_int_t id;
    struct proctable table;
};

static void on_proctable(void *arg, struct msg *response)
{
    struct error err;
    check(proctable_decode(&((struct query *)arg)->table, response, &err),
          &err);
}

static void on_started(void *arg, struct msg *response)
{
    struct query *query = arg;
    struct error err;

    check(msg_check(response, &err), &err);
    client_send(query->client, proctable_request(query->id), on_proctable,
                query);
}

static void print(const struct proctable *table, const struct idset *ranks,
                  const char *delimiter)
{
    const char *before = "";

    for (int rank = 0; rank < table->size; rank++) {
        const MPIR_PROCDESC *task = &table->tasks[rank];
        if (task->pid && idset_has(ranks, rank)) {
            printf("%s%s:%d", before, task->host_name, task->pid);
            before = delimiter;
        }
    }
    putchar('\n');
}

static int run(struct cli *cli)
{
    AUTO(idset) struct idset ranks = {0};
    const char *delimiter = ",", *chosen = "all";
    double timeout = INFINITY;
    struct error err;
    AUTO(deadline) struct deadline deadline = {0};

    for (int key; (key = cli_next(cli));) {
        if (key == 'd')
            delimiter = streq(cli->value, "\\n") ? "\n" : cli->value;
        else if (key == 'r')
            chosen = cli->value;
        else
            timeout = cli_duration(cli);
    }
    cli_expect(cli, 1, 1);
    if (streq(chosen, "all"))
        idset_add_range(&ranks, 0, IDSET_MAX);
    else if (idset_decode(&ranks, chosen, &err) < 0)
        die("--ranks: %s", err.text);
    struct query query = {.id = cli_jobid(cli->argv[0])};
    query.client = cli_client(cli);

    deadline_start(&deadline, cli, timeout,
                   "timeout waiting for the tasks of %s", JOBID(query.id));
    client_send(query.client, await_request(query.id, "start"), on_started,
                &query);
    cli_run(cli);
    print(&query.table, &ranks, delimiter);
    proctable_clear(&query.table);
    return 0;
}

static const struct flag flags[] = {
    {'d', "delimiter", "STRING", "Put this between them (default: a comma)"},
    {'r', "ranks", "IDSET", "Only the tasks of these ranks"},
    {'t', "timeout", "DURATION", "Give up after this long"},
    {0},
};

const struct command job_hostpids_command = {
    "hostpids",
    "JOBID",
    "Print HOST:PID for each task of a job, once they have started",
    {flags},
    .run = run};
