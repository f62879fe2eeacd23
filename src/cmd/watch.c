#include "cmd/support/await.h"
#include "cmd/support/each_job.h"
#include "cmd/support/jobquery.h"
#include "cmd/support/progress.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

enum {
    FLAG_SINCE = FLAG_LONG_ONLY,
    FLAG_PROGRESS,
    FLAG_JPS,
    DEFAULT_COUNT = 1000
};

struct watch {
    struct job_query query;
    bool selects; /* an option chooses the jobs */
    int count;
    bool verbose, with_progress;
    struct printer printer;
    struct progress progress;
};

static void read_flags(struct cli *cli, struct watch *watch)
{
    struct job_query *query = &watch->query;

    for (int key; (key = cli_next(cli));) {
        if (key == 'f')
            job_query_add(query, cli);
        else if (key == 'a')
            query->states |= JOB_ACTIVE;
        else if (key == 'A')
            query->states |= JOB_ACTIVE | JOB_INACTIVE;
        else if (key == 'c')
            watch->count = cli_int(cli, 0, INT32_MAX - 1);
        else if (key == FLAG_SINCE)
            job_query_read_since(query, cli->value);
        watch->printer.label_rank |= key == 'l';
        watch->verbose |= key == 'v';
        watch->with_progress |= key == FLAG_PROGRESS;
    }
    watch->selects = query->states || query->results || query->inactive_too;
}

static bool add_listed(void *ids, json_t *job)
{
    return json_array_append(ids, json_object_get(job, "id")) == 0;
}

static int compare_ids(const void *a, const void *b)
{
    json_int_t x = *(const json_int_t *)a, y = *(const json_int_t *)b;
    return (x > y) - (x < y);
}

/* The oldest first, and never our own job, which cannot end before we do. */
static void add_selected(struct cli *cli, const struct watch *watch,
                         json_t *ids)
{
    AUTO(json) json_t *listed = json_array();
    const char *own = getenv("FLUX_JOB_ID");
    size_t count;

    job_query_run(&watch->query, cli, json_array(),
                  watch->count ? watch->count + 1 : 0, add_listed, listed);
    count = json_array_size(listed);
    if (watch->count && count > (size_t)watch->count) {
        count = watch->count;
        complain("watching only %zu of the jobs (--count=0 for all)", count);
    }
    AUTO(free) json_int_t *sorted = xcalloc(count + 1, sizeof(*sorted));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_integer_value(json_array_get(listed, i));
    qsort(sorted, count, sizeof(*sorted), compare_ids);
    for (size_t i = 0; i < count; i++)
        if (!own || !streq(own, JOBID(sorted[i])))
            json_array_append_new(ids, json_integer(sorted[i]));
}

static void on_judged(void *progress, int code)
{
    progress_advance(progress, 1, code != 0);
}

static int run(struct cli *cli)
{
    struct watch watch = {.count = DEFAULT_COUNT,
                          .printer = {.label_job = true}};

    read_flags(cli, &watch);
    if (watch.selects == (cli->argc > 0)) {
        complain("give either job ids, or one of --active, --all, --filter and "
                 "--since");
        return watch.selects ? 2 : EXIT_FAILURE;
    }
    AUTO(json) json_t *ids = read_job_ids(cli);
    if (watch.selects)
        add_selected(cli, &watch, ids);
    if (watch.verbose)
        complain("watching %zu job%s", json_array_size(ids),
                 plural((int64_t)json_array_size(ids)));
    if (watch.with_progress && !isatty(STDERR_FILENO))
        complain("standard error is not a terminal, so --progress is ignored");
    else if (watch.with_progress)
        watch.progress.verb = "done";
    watch.progress.at_end_only = isatty(STDOUT_FILENO);
    watch.progress.total = json_array_size(ids);
    watch.progress.start = clock_steady();
    progress_keep_ticking(&watch.progress, client_loop(cli_client(cli)));

    int code = await_jobs(cli, ids,
                          &(struct await_options){.event = "clean",
                                                  .printer = &watch.printer,
                                                  .name_exceptions = true,
                                                  .name_codes = watch.verbose,
                                                  .exception_code = -1,
                                                  .on_judged = on_judged,
                                                  .arg = &watch.progress});
    progress_finish(&watch.progress);
    return code;
}

static const struct flag flags[] = {
    {'a', "active", NULL, "Watch the pending and running jobs"},
    {'A', "all", NULL, "Watch the finished ones too"},
    {'f', "filter", "STATE,...", "Watch those in these states or results"},
    {FLAG_SINCE, "since", "WHEN",
     "Watch those that have been active since then"},
    {'c', "count", "N", "Watch at most N jobs (1000; 0 for all)"},
    {'l', "label-io", NULL, "Start each line with its job and task"},
    {FLAG_PROGRESS, "progress", NULL,
     "Show the counts, the rate and the time left"},
    {FLAG_JPS, "jps"},
    {'v', "verbose", NULL, "Say how many jobs there are, and how each ends"},
    {0},
};

const struct command watch_command = {
    "watch",
    "[JOBID...]",
    "Show the output of jobs, and wait for them",
    {flags},
    .run = run};
