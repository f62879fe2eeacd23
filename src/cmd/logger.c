#include <syslog.h>

#include "cmd/command.h"
#include "common/base/clock.h"
#include "common/base/strv.h"
#include "common/format/logline.h"

struct logger {
    struct cli *cli;
    const char *source;
    int level;
    uint32_t rank;
};

static int read_level(const char *name)
{
    int level = logline_find_level(name);

    if (level < 0)
        die("--severity: '%s' is none of emerg, alert, crit, err, warning, "
            "notice, info and debug",
            name);
    return level;
}

/* It is a field of the entry, between blanks. */
static const char *read_source(const char *name)
{
    size_t most = sizeof((struct logline){0}.source) - 1;

    if (!*name || strlen(name) > most || strpbrk(name, " \t\n\v\f\r"))
        die("--appname: '%s' must be one word of at most %zu bytes", name,
            most);
    return name;
}

static void send_line(const struct logger *logger, const char *text)
{
    struct logline entry = {.level = logger->level, .text = text};
    struct msg *request = msg_request(RANK_ANY, "log.append", NULL);
    struct error err;

    logline_stamp(&entry, clock_wall(), logger->rank, logger->source);
    AUTO(free) char *line = logline_encode(&entry);
    msg_set_string(request, line);
    AUTO(msg) struct msg *response =
        client_call(cli_client(logger->cli), request, &err);
    if (!response)
        die("%s", err.text);
}

static void send_lines(const struct logger *logger, const char *text)
{
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, text, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        send_line(logger, lines.items[i]);
}

static int run(struct cli *cli)
{
    struct logger logger = {cli, "logger", LOG_NOTICE};
    AUTO(free) char *text = NULL;

    for (int key; (key = cli_next(cli));) {
        if (key == 's')
            logger.level = read_level(cli->value);
        else
            logger.source = read_source(cli->value);
    }
    AUTO(free) char *rank = cli_attr(cli, "rank");
    logger.rank = strtoul(rank, NULL, 10);
    if (cli->argc > 0) {
        text = strv_join_words(cli->argv);
        send_lines(&logger, text);
        return 0;
    }
    for (size_t size = 0; getline(&text, &size, stdin) >= 0;)
        send_lines(&logger, text);
    if (ferror(stdin))
        die("cannot read standard input: %m");
    return 0;
}

static const struct flag flags[] = {
    {'s', "severity", "LEVEL", "A syslog level's name (default: notice)"},
    {'n', "appname", "NAME", "Whose entry it is (default: logger)"},
    {0},
};

const struct command logger_command = {
    "logger", "[MESSAGE...]", "Add to the broker's log",
    {flags},  .wraps = true,  .run = run};
