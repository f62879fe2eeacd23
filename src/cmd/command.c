#include "cmd/command.h"

#include <getopt.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"

enum { MOST_FLAGS = 48, HELP_COLUMN = 30 };

static const struct flag help_flag = {'h', "help", NULL, "Show this help"};

/* "flux-job", for messages.  There is one command to a process. */
static char speaker[32] = "flux";

static void say(const char *format, va_list args)
{
    AUTO(free) char *text = xvasprintf(format, args);
    AUTO(free) char *line = text_printable(text);

    fflush(stdout);
    fprintf(stderr, "%s: %s\n", speaker, line);
}

void complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

void die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    _exit(EXIT_FAILURE);
}

void cli_descend(struct cli *cli, const char *name)
{
    const struct command *const *each = cli->command->subcommands;
    size_t size = strlen(cli->path);

    while (each && *each && !streq((*each)->name, name))
        each++;
    if (!each || !*each)
        die("unknown command '%s' (see '%s --help')", name, cli->path);
    if (cli->command == &flux_command)
        snprintf(speaker, sizeof(speaker), "flux-%s", name);
    snprintf(cli->path + size, sizeof(cli->path) - size, " %s", name);
    cli->command = *each;
}

/* Returns how many there are. */
static size_t list_flags(const struct command *command,
                         const struct flag *all[MOST_FLAGS])
{
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(command->flags); i++)
        for (const struct flag *flag = command->flags[i]; flag && flag->name;
             flag++)
            all[count++] = flag;
    all[count++] = &help_flag;
    return count;
}

void cli_print_help(const struct cli *cli)
{
    const struct command *command = cli->command;
    const struct flag *flags[MOST_FLAGS];
    size_t count = list_flags(command, flags);

    printf("Usage: %s [OPTIONS]%s%s\n%s.\n", cli->path,
           *command->operands ? " " : "", command->operands, command->summary);
    if (command->subcommands)
        printf("\nCommands:\n");
    for (const struct command *const *each = command->subcommands;
         each && *each; each++)
        printf("  %-12s%s\n", (*each)->name, (*each)->summary);
    printf("\nOptions:\n");
    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = flags[i];
        int width = flag->key < FLAG_LONG_ONLY ? printf("  -%c, ", flag->key)
                                               : printf("      ");
        width += printf("--%s%s%s", flag->name, flag->value ? "=" : "",
                        flag->value ? flag->value : "");
        printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "",
               flag->help);
    }
    printf("\nThe manual starts at flux(1).\n");
}

/* Whether word spells out the name.  getopt takes abbreviations too, but any
 * that we took today would rule out an option tomorrow. */
static bool spells(const char *word, const char *name)
{
    const char *rest = text_after(word + strlen("--"), name);
    return rest && (!*rest || *rest == '=');
}

static int get_option(struct cli *cli, const struct flag **flags, size_t count)
{
    struct option options[MOST_FLAGS + 1] = {0};
    AUTO(buffer) struct buffer letters = {0};
    int index = -1;

    buffer_printf(&letters, "%s:", cli->command->wraps ? "+" : "");
    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = flags[i];
        options[i] =
            (struct option){flag->name, flag->value != NULL, NULL, flag->key};
        if (flag->key < FLAG_LONG_ONLY)
            buffer_printf(&letters, "%c%s", flag->key, flag->value ? ":" : "");
    }
    opterr = 0;
    int key = getopt_long(cli->argc, cli->argv, buffer_string(&letters),
                          options, &index);
    const char *word = cli->argv[optind - 1];

    if (index >= 0 && word == optarg)
        word = cli->argv[optind - 2];
    if (key == ':')
        die("the option %s needs a value", word);
    if (key == '?' && optopt && !text_after(word, "--"))
        die("unknown option '-%c' (see '%s --help')", optopt, cli->path);
    if (key == '?' || (index >= 0 && !spells(word, flags[index]->name)))
        die("unknown option '%s' (see '%s --help')", word, cli->path);
    return key;
}

int cli_next(struct cli *cli)
{
    const struct flag *flags[MOST_FLAGS];
    size_t count = list_flags(cli->command, flags);
    int key = get_option(cli, flags, count);

    if (key == help_flag.key) {
        cli_print_help(cli);
        _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (key == -1) {
        cli->argc -= optind;
        cli->argv += optind;
        optind = 0; /* getopt starts afresh for a subcommand */
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        if (flags[i]->key == key)
            cli->flag = flags[i];
    cli->value = optarg;
    return key;
}

void cli_expect(const struct cli *cli, int least, int most)
{
    if (most >= 0 && cli->argc > most)
        die("unexpected argument '%s' (see '%s --help')", cli->argv[most],
            cli->path);
    if (cli->argc < least)
        die("too few arguments: expected %s (see '%s --help')",
            cli->command->operands, cli->path);
}

int cli_int(const struct cli *cli, int least, int most)
{
    struct error err;
    int64_t value;

    if (text_to_int(cli->value, least, most, &value, &err) < 0)
        die("--%s: %s", cli->flag->name, err.text);
    return (int)value;
}

double cli_duration(const struct cli *cli)
{
    struct error err;
    double seconds;

    if (duration_decode(cli->value, &seconds, &err) < 0)
        die("--%s: %s", cli->flag->name, err.text);
    return seconds;
}

json_int_t cli_jobid(const char *text)
{
    struct error err;
    uint64_t id;

    check(jobid_decode(text, &id, &err), &err);
    return (json_int_t)id;
}

struct client *cli_client(struct cli *cli)
{
    const char *uri = getenv("FLUX_URI");
    struct error err;

    if (!uri || !*uri)
        die("not inside a Flux instance, so there is nothing to connect to "
            "(FLUX_URI is not set; 'flux start' starts one)");
    if (!cli->client && !(cli->client = client_connect(uri, &err)))
        die("%s", err.text);
    return cli->client;
}

struct msg *cli_call(struct cli *cli, uint32_t rank, const char *topic,
                     json_t *json)
{
    struct error err;
    struct msg *response =
        client_call(cli_client(cli), msg_request(rank, topic, json), &err);

    if (!response)
        die("%s", err.text);
    return response;
}

char *cli_attr(struct cli *cli, const char *name)
{
    AUTO(msg) struct msg *response = cli_call(
        cli, RANK_ANY, "attr.get", xpack("{s:o}", "name", json_text(name)));
    const char *value;
    struct error err;

    check(msg_unpack(response, &err, "{s:s}", "value", &value), &err);
    return xstrdup(value);
}

void cli_run(struct cli *cli)
{
    struct error err;
    check(client_run(cli_client(cli), &err), &err);
}

bool stream_goes_on(struct msg *response)
{
    struct error err;

    if (response->errnum == ENODATA)
        return false;
    check(msg_check(response, &err), &err);
    return true;
}
