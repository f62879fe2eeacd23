#include <pwd.h>

#include "cmd/command.h"
#include "cmd/support/jobrow.h"
#include "common/base/strv.h"
#include "common/format/jobstate.h"

#define DEFAULT_FORMAT                                                         \
    "{id.f58:>12} ?:{queue:<8.8} +:{username:<8} {name:<10.10+} "              \
    "{status_abbrev:>2.2} {ntasks:>6} {nnodes:>6h} {contextual_time!F:>8h} "   \
    "{contextual_info}"

enum { FLAG_NAME = FLAG_LONG_ONLY, FLAG_JSON };

struct query {
    int states, results, count;
    json_t *tests; /* all of which a job must pass */
    const char *format;
    bool header, as_json, count_given;
    json_t *rows;
};

static void add_filters(struct query *query, const char *list)
{
    AUTO(strv) struct strv names = {0};

    strv_split(&names, list, ",");
    for (size_t i = 0; i < names.count; i++) {
        int states = job_states_decode(names.items[i]);
        int results = job_results_decode(names.items[i]);
        if (!states && !results)
            die("'%s' is not a state or a result (such as pending, running, "
                "inactive or failed)",
                names.items[i]);
        query->states |= states;
        query->results |= results;
    }
}

static json_int_t find_user(const char *name)
{
    const struct passwd *user;
    int64_t userid;

    if (streq(name, "all"))
        return USERID_UNKNOWN;
    if (text_to_int(name, 0, UINT32_MAX, &userid, NULL) == 0)
        return userid;
    if (!(user = getpwnam(name)))
        die("there is no user '%s'", name);
    return user->pw_uid;
}

static void read_flags(struct cli *cli, struct query *query)
{
    bool all = false;

    for (int key; (key = cli_next(cli));) {
        query->count_given = query->count_given || key == 'c';
        if (key == 'a')
            all = true;
        else if (key == 'f')
            add_filters(query, cli->value);
        else if (key == 'c')
            query->count = cli_int(cli, 0, INT32_MAX - 1);
        else if (key == 'n')
            query->header = false;
        else if (key == 'o')
            query->format =
                streq(cli->value, "default") ? DEFAULT_FORMAT : cli->value;
        else if (key == FLAG_JSON)
            query->as_json = true;
        else if (key == FLAG_NAME)
            json_array_append_new(
                query->tests, xpack("{s:[o]}", "name", json_text(cli->value)));
        else if (key == 'u')
            json_array_append_new(query->tests, xpack("{s:[I]}", "userid",
                                                      find_user(cli->value)));
    }
    if (!query->states && !query->results)
        query->states = all ? JOB_ACTIVE | JOB_INACTIVE : JOB_ACTIVE;
}

static void add_row(struct query *query, json_t *attrs)
{
    json_array_append_new(query->rows, query->as_json ? job_row_for_json(attrs)
                                                      : job_row(attrs));
}

static void on_page(void *arg, struct msg *response)
{
    size_t index;
    json_t *attrs;

    if (stream_goes_on(response))
        json_array_foreach (json_object_get(msg_json(response), "jobs"), index,
                            attrs)
            add_row(arg, attrs);
}

static void fetch_matching(struct cli *cli, struct query *query)
{
    json_t *either = xpack("[{s:[i]}]", "states", query->states);

    if (query->results)
        json_array_append_new(either,
                              xpack("{s:[i]}", "results", query->results));
    json_array_append_new(query->tests, xpack("{s:o}", "or", either));
    /* One more than will be shown tells whether any were left out. */
    client_stream(
        cli_client(cli),
        msg_request(RANK_ANY, "job-list.list",
                    xpack("{s:i s:[s] s:{s:O}}", "max_entries",
                          query->count ? query->count + 1 : 0, "attrs", "all",
                          "constraint", "and", query->tests)),
        on_page, query);
    cli_run(cli);
}

/* Returns how many were not found. */
static int fetch_named(struct cli *cli, struct query *query)
{
    int missing = 0;

    for (int i = 0; i < cli->argc; i++) {
        json_t *json =
            xpack("{s:I s:[s]}", "id", cli_jobid(cli->argv[i]), "attrs", "all");
        struct error err;
        AUTO(msg) struct msg *response =
            client_call(cli_client(cli),
                        msg_request(RANK_ANY, "job-list.list-id", json), &err);
        if (response) {
            add_row(query, json_object_get(msg_json(response), "job"));
        } else {
            complain("%s", err.text);
            missing++;
        }
    }
    return missing;
}

static void print_json(const struct cli *cli, json_t *rows)
{
    AUTO(json) json_t *json = cli->argc == 1
                                  ? json_incref(json_array_get(rows, 0))
                                  : xpack("{s:O}", "jobs", rows);
    AUTO(free) char *text = json ? json_print(json) : NULL;

    if (text)
        puts(text);
}

static int run(struct cli *cli)
{
    AUTO(json) json_t *tests = json_array(), *rows = json_array();
    struct query query = {.count = 1000,
                          .tests = tests,
                          .format = DEFAULT_FORMAT,
                          .header = true,
                          .rows = rows};
    struct error err;
    int missing = 0;

    read_flags(cli, &query);
    AUTO(table) struct table *table =
        table_create(query.format, job_columns, &err);
    if (!table)
        die("%s", err.text);
    if (cli->argc > 0)
        missing = fetch_named(cli, &query);
    else
        fetch_matching(cli, &query);

    bool cut = cli->argc == 0 && query.count &&
               json_array_remove(rows, query.count) == 0;
    if (query.as_json)
        print_json(cli, rows);
    else
        table_print(table, rows, query.header, stdout);
    if (cut && !query.count_given)
        complain("only the first %d are shown (--count=0 shows all)",
                 query.count);
    return missing ? EXIT_FAILURE : 0;
}

static const struct flag flags[] = {
    {'a', "all", NULL, "Include inactive jobs"},
    {'A', "all-users", NULL, "No effect: every job is the owner's"},
    {'f', "filter", "STATE,...", "Only these states or results"},
    {'u', "user", "USER", "Only this user's"},
    {FLAG_NAME, "name", "NAME", "Only those with this name"},
    {'c', "count", "N", "At most N (default: 1000; 0 for all)"},
    {'o', "format", "FORMAT", "Such as '{id} {status} {runtime!F:>8}'"},
    {'n', "no-header", NULL, "Leave out the header"},
    {FLAG_JSON, "json", NULL, "Print JSON"},
    {0},
};

const struct command jobs_command = {
    "jobs", "[JOBID...]", "List jobs", {flags}, .run = run};
