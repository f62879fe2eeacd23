/* flux pgrep and flux pkill, which find jobs in the same way. */
#include <regex.h>

#include "cmd/command.h"
#include "cmd/support/await.h"
#include "cmd/support/instance.h"
#include "cmd/support/jobformat.h"
#include "cmd/support/jobquery.h"
#include "cmd/support/jobrow.h"
#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

enum { FLAG_MAX_ENTRIES = FLAG_LONG_ONLY };
enum { NONE_MATCHED = 1, MISUSED = 2, DEFAULT_COUNT = 1000 };

struct search {
    struct job_query query;
    const char *format;
    int count; /* -1 if it was not given */
    int max_entries;
    bool header, waits;

    regex_t pattern;
    bool has_pattern, has_range;
    uint64_t first, last;
    json_t *found;
};

static void search_clear(struct search *search)
{
    job_query_clear(&search->query);
    if (search->has_pattern)
        regfree(&search->pattern);
    json_decref(search->found);
}
#define auto_search search_clear

static bool read_range(const char *text, uint64_t *first, uint64_t *last)
{
    const char *dots = strstr(text, "..");
    AUTO(free) char *start = xstrndup(text, dots ? (size_t)(dots - text) : 0);

    return dots && jobid_decode(start, first, NULL) == 0 &&
           jobid_decode(dots + strlen(".."), last, NULL) == 0;
}

static void add_term(struct search *search, const char *text)
{
    const char *name = text_after(text, "name:");
    uint64_t first, last;
    char why[128];

    if (!name && read_range(text, &first, &last)) {
        if (search->has_range)
            die("give only one range of job ids");
        search->has_range = true;
        search->first = first;
        search->last = last;
        return;
    }
    if (search->has_pattern)
        die("give only one pattern");
    AUTO(free) char *pattern = text_to_posix_regex(name ? name : text);
    int code = regcomp(&search->pattern, pattern, REG_EXTENDED | REG_NOSUB);
    if (code != 0) {
        regerror(code, &search->pattern, why, sizeof(why));
        die("the pattern '%s' is malformed: %s", text, why);
    }
    search->has_pattern = true;
}

static void read_flags(struct search *search, struct cli *cli)
{
    *search = (struct search){
        .count = -1, .header = true, .last = UINT64_MAX, .found = json_array()};
    die_with(MISUSED);
    for (int key; (key = cli_next(cli));) {
        if (key == 'c')
            search->count = cli_int(cli, 0, INT32_MAX);
        else if (key == FLAG_MAX_ENTRIES)
            search->max_entries = cli_int(cli, 0, INT32_MAX);
        else if (key == 'o')
            search->format = cli->value;
        else
            job_query_add(&search->query, cli);
        search->query.inactive_too = search->query.inactive_too || key == 'a';
        search->header = search->header && key != 'n';
        search->waits = search->waits || key == 'w';
    }
}

static bool consider(void *arg, json_t *job)
{
    struct search *search = arg;
    uint64_t id = json_integer_at(job, "id");
    const char *name = json_string_at(job, "name");
    size_t count = json_array_size(search->found);

    if (id < search->first || id > search->last ||
        (search->has_pattern &&
         regexec(&search->pattern, name, 0, NULL, 0) != 0))
        return true;
    if (search->count < 0 && count == DEFAULT_COUNT) {
        complain("only the first %d matches count (--count=0 takes all)",
                 DEFAULT_COUNT);
        return false;
    }
    json_array_append(search->found, job);
    return (int)count + 1 != search->count;
}

/* Takes attrs.  Returns how many jobs match. */
static size_t find(struct search *search, struct cli *cli, json_t *attrs)
{
    cli_expect(cli, 1, -1);
    for (int i = 0; i < cli->argc; i++)
        add_term(search, cli->argv[i]);
    die_with(EXIT_FAILURE);
    json_array_append_new(attrs, json_string("name"));
    job_query_run(&search->query, cli, attrs, search->max_entries, consider,
                  search);
    return json_array_size(search->found);
}

static int run_pgrep(struct cli *cli)
{
    AUTO(search) struct search search = {0};

    read_flags(&search, cli);
    AUTO(table) struct table *table =
        job_table_create(LISTER_PGREP, search.format);
    if (!table)
        return 0;
    if (find(&search, cli, job_attrs_for(table)) == 0)
        return NONE_MATCHED;
    AUTO(instance) struct instance *own = instance_own(cli);
    if (job_table_needs_instance(table))
        instance_describe_children(own, search.found);
    /* A list of bare ids is for scripts. */
    bool bare = table_shows(table, "id.f58") && !table_column(table, 1);
    table_print(table, search.found, search.header && !bare, stdout);
    return 0;
}

static void on_answer(void *failures, struct msg *response)
{
    struct error err;

    if (msg_check(response, &err) < 0) {
        complain("%s", err.text);
        ++*(size_t *)failures;
    }
}

static int run_pkill(struct cli *cli)
{
    AUTO(search) struct search search = {0};
    size_t failures = 0, index;
    json_t *job;

    read_flags(&search, cli);
    if (search.query.results || (search.query.states & JOB_INACTIVE))
        die("an inactive job cannot be cancelled");
    size_t count = find(&search, cli, json_array());
    if (count == 0)
        return NONE_MATCHED;
    json_array_foreach (search.found, index, job)
        client_send(cli_client(cli),
                    job_cancellation(json_integer_at(job, "id"), NULL),
                    on_answer, &failures);
    cli_run(cli);
    count -= failures;
    complain("Canceled %zu job%s", count, plural((int64_t)count));
    json_t *awaited = search.waits ? search.found : NULL;
    json_array_foreach (awaited, index, job)
        client_send(cli_client(cli),
                    await_request(json_integer_at(job, "id"), "clean"),
                    on_answer, &failures);
    cli_run(cli);
    return failures ? EXIT_FAILURE : 0;
}

static const struct flag limit_flags[] = {
    {'c', "count", "N", "At most N matches (default: 1000; 0 for all)"},
    {FLAG_MAX_ENTRIES, "max-entries", "N", "Look at only the first N jobs"},
    {0},
};

static const struct flag pgrep_flags[] = {
    {'a', "all", NULL, "Include inactive jobs"},
    {'o', "format", "FORMAT", "As for flux jobs ('help' lists the names)"},
    {'n', "no-header", NULL, "Leave out the header"},
    {0},
};

static const struct flag pkill_flags[] = {
    {'w', "wait", NULL, "Return when they are inactive"}, {0}};

const struct command pgrep_command = {
    "pgrep",
    "[PATTERN] [JOBID..JOBID]",
    "Find jobs by name or range of ids",
    {pgrep_flags, job_query_flags, limit_flags},
    .run = run_pgrep};

const struct command pkill_command = {
    "pkill",
    "[PATTERN] [JOBID..JOBID]",
    "Cancel jobs by name or range of ids",
    {pkill_flags, job_query_flags, limit_flags},
    .run = run_pkill};
