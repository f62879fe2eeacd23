#include <fcntl.h>
#include <locale.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "cmd/job/job.h"
#include "cmd/job/timeline/draw.h"
#include "cmd/support/console.h"
#include "cmd/support/each_job.h"
#include "cmd/support/jobquery.h"
#include "cmd/support/nodes.h"
#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

enum { FLAG_NAME = FLAG_LONG_ONLY, FLAG_SINCE, FLAG_COLOR };

struct options {
    struct job_query query;
    const char *output; /* NULL for the terminal */
    int width;
    bool coloured;
};

static int terminal_width(void)
{
    int width = console_columns(STDOUT_FILENO) ?: 80;
    return MAX(TERMINAL_MIN_WIDTH, MIN(width, TERMINAL_MAX_WIDTH));
}

static void read_flag(struct options *options, const struct cli *cli)
{
    struct job_query *query = &options->query;

    switch (cli->flag->key) {
    case FLAG_SINCE:
        job_query_read_since(query, cli->value);
        break;
    case FLAG_NAME:
        job_query_allow(query, "name", json_text(cli->value));
        break;
    case FLAG_COLOR:
        options->coloured =
            cli_wants_colour(cli->value ? cli->value : "always");
        break;
    case 'w':
        options->width = cli_int(cli, TERMINAL_MIN_WIDTH, TERMINAL_MAX_WIDTH);
        break;
    case 'o':
        if (!streq(cli->value, "-") &&
            strcasecmp(strrchr(cli->value, '.') ?: "", ".svg") != 0)
            die("--output: the picture is SVG, so '%s' must end in .svg",
                cli->value);
        options->output = cli->value;
    }
}

static bool take(void *arg, json_t *job)
{
    struct error err;

    check(timeline_add(arg, job, &err), &err);
    return true;
}

static void take_named(struct timeline *timeline, struct cli *cli)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    AUTO(json) json_t *seen = json_object();
    size_t index;
    json_t *id;

    json_array_foreach (ids, index, id) {
        AUTO(free) char *key = json_to_plain(id);
        if (json_object_get(seen, key))
            continue;
        json_object_set(seen, key, id);
        AUTO(json) json_t *job = job_require(
            cli_client(cli), json_integer_value(id), timeline_attrs());
        take(timeline, job);
    }
}

static void load(struct timeline *timeline, struct cli *cli,
                 const struct job_query *query)
{
    bool chooses =
        query->tests || query->states || query->results || query->since > 0;
    AUTO(roster) struct roster roster = {0};

    if (cli->argc > 0 && chooses)
        die("give either job ids or options that choose jobs");
    roster_load(&roster, cli);
    timeline_init(timeline, &roster.all);
    if (cli->argc > 0)
        take_named(timeline, cli);
    else
        job_query_run(query, cli, timeline_attrs(), 0, take, timeline);
    if (timeline->njobs == 0)
        die("%s", chooses ? "no job matches" : "there are no jobs to draw");
    timeline_finish(timeline, query->since, clock_wall());
}

/* The permissions of the file that is there, or else those of a new one. */
static mode_t mode_for(const char *path)
{
    struct stat old;
    mode_t mask = umask(0);

    umask(mask);
    if (stat(path, &old) < 0)
        return DEFFILEMODE & ~mask;
    if (!S_ISREG(old.st_mode))
        die("cannot write %s: it is not a regular file", path);
    if (access(path, W_OK) < 0)
        die("cannot write %s: %m", path);
    return old.st_mode & ACCESSPERMS;
}

/* An earlier picture stays until the new one is whole. */
static void save(const char *path, const struct buffer *picture)
{
    mode_t mode = mode_for(path);
    AUTO(free) char *target = realpath(path, NULL) ?: xstrdup(path);
    AUTO(free) char *draft = xasprintf("%s.XXXXXX", target);
    int fd = mkostemp(draft, O_CLOEXEC);
    AUTO(file) FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

    if (file && fchmod(fd, mode) == 0 &&
        fwrite(picture->data, picture->size, 1, file) == 1 &&
        fclose(STEAL(file)) == 0 && rename(draft, target) == 0)
        return;
    int cause = errno;
    if (fd >= 0)
        unlink(draft);
    die("cannot write %s: %s", path, strerror(cause));
}

static int run(struct cli *cli)
{
    struct options options = {.query.inactive_too = true,
                              .width = terminal_width(),
                              .coloured = cli_wants_colour(NULL)};
    AUTO(timeline) struct timeline timeline = {0};
    AUTO(buffer) struct buffer picture = {0};

    while (cli_next(cli))
        if (!job_query_add(&options.query, cli))
            read_flag(&options, cli);
    load(&timeline, cli, &options.query);
    job_query_clear(&options.query);
    setlocale(LC_CTYPE, "");
    if (options.output)
        draw_svg(&picture, &timeline);
    else
        draw_terminal(&picture, &timeline, options.width, options.coloured);
    if (options.output && !streq(options.output, "-"))
        save(options.output, &picture);
    else
        fputs(buffer_string(&picture), stdout);
    return 0;
}

static const struct flag output_flags[] = {
    {'o', "output", "FILE.svg", "Write SVG there; with -, to standard output"},
    {'w', "width", "N", "Use N columns (default: the terminal's, or 80)"},
    {FLAG_COLOR, "color", "[WHEN]", "always, never or auto (the default)"},
    {0},
};

static const struct flag choice_flags[] = {
    {FLAG_SINCE, "since", "WHEN", "Only the time since then, like -1h"},
    {FLAG_NAME, "name", "NAME", "Only the jobs with this name"},
    {0},
};

const struct command job_timeline_command = {
    "timeline",
    "[JOBID...]",
    "Draw jobs over nodes and time",
    {output_flags, choice_flags, job_query_flags},
    .run = run};
