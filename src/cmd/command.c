#include "cmd/command.h"

#include <getopt.h>

#include "cmd/manual.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/env.h"
#include "common/base/strv.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"

enum { MOST_FLAGS = 96, HELP_COLUMN = 30 };

static const struct flag help_flag = {'h', "help", NULL, "Show this help"};

/* A near miss, or else the first name that word is the start of. */
static const char *guess(const char *word, const struct strv *names)
{
    const char *closest = text_closest(word, (const char *const *)names->items);

    for (size_t i = 0; !closest && strlen(word) > 1 && i < names->count; i++)
        if (text_after(names->items[i], word))
            closest = names->items[i];
    return closest;
}

/* What to type for a command of Slurm or of an MPI; or NULL. */
static const char *translate(const char *word)
{
    static const char words[][2][16] = {
        {"mpiexec", "mpirun"}, {"sacct", "jobs -a"},
        {"salloc", "alloc"},   {"sbatch", "batch"},
        {"scancel", "cancel"}, {"sinfo", "resource list"},
        {"squeue", "jobs"},    {"srun", "run"}};

    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (streq(words[i][0], word))
            return words[i][1];
    return NULL;
}

/* For "why", "job why".  The caller frees it; NULL if no subcommand has one of
 * that name. */
static char *find_below(const struct command *command, const char *name)
{
    AUTO(strv) struct strv found = {0};

    for (const struct command *const *each = command->subcommands;
         each && *each; each++)
        if (cli_subcommand(*each, name))
            strv_take(&found, xasprintf("%s %s", (*each)->name, name));
    return found.count ? strv_join(&found, "' or '") : NULL;
}

static _Noreturn void refuse_command(const struct cli *cli, const char *name)
{
    const struct command *command = cli->command;
    AUTO(strv) struct strv names = {0}, left_out = {0};

    strv_split(&left_out, command->left_out ? command->left_out : "", " ");
    for (size_t i = 0; i < left_out.count; i++)
        if (streq(left_out.items[i], name))
            die("flux-core's command '%s %s' is not supported", cli->path,
                name);
    for (const struct command *const *each = command->subcommands;
         each && *each; each++)
        strv_add(&names, (*each)->name);
    AUTO(free) char *below = find_below(command, name);
    const char *meant = command == &flux_command ? translate(name) : NULL;
    if (!meant && names.count)
        meant = below ?: guess(name, &names);
    if (meant)
        die("unknown command '%s': did you mean '%s'?", name, meant);
    die("unknown command '%s' (see '%s --help')", name, cli->path);
}

const struct command *cli_subcommand(const struct command *command,
                                     const char *name)
{
    const struct command *const *each = command->subcommands;

    while (each && *each && !streq((*each)->name, name))
        each++;
    return each ? *each : NULL;
}

void cli_descend(struct cli *cli, const char *name)
{
    const struct command *subcommand = cli_subcommand(cli->command, name);
    size_t size = strlen(cli->path);

    if (!subcommand)
        refuse_command(cli, name);
    complain_as(name);
    snprintf(cli->path + size, sizeof(cli->path) - size, " %s", name);
    cli->command = subcommand;
}

/* Lists those that we take, or those that we leave out.  Returns how many. */
static size_t list_flags(const struct command *command, bool left_out,
                         const struct flag *all[MOST_FLAGS])
{
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(command->flags); i++)
        for (const struct flag *flag = command->flags[i]; flag && flag->name;
             flag++)
            if (flag->left_out == left_out)
                all[count++] = flag;
    if (!left_out)
        all[count++] = &help_flag;
    return count;
}

static int value_need(const struct flag *flag)
{
    return !flag->value          ? no_argument
           : *flag->value == '[' ? optional_argument
                                 : required_argument;
}

void cli_print_help(const struct cli *cli)
{
    const struct command *command = cli->command;
    const struct flag *flags[MOST_FLAGS];
    size_t count = list_flags(command, false, flags);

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
        if (!flag->help)
            continue;
        int width = flag->key < FLAG_LONG_ONLY ? printf("  -%c, ", flag->key)
                                               : printf("      ");
        width += printf("--%s", flag->name);
        if (value_need(flag) == optional_argument)
            width += printf("[=%s", flag->value + 1);
        else if (flag->value)
            width += printf("=%s", flag->value);
        printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "",
               flag->help);
    }
    manual_print_examples(cli);
    if (command == &flux_command)
        printf("\n'flux help COMMAND' opens a command's manual page, and "
               "'flux help flux' the first.\n");
    else
        printf("\n'flux help %s' opens the manual page.\n",
               text_after(cli->path, "flux "));
}

/* Whether word spells out the name.  getopt takes abbreviations too, but any
 * that we took today would rule out an option tomorrow. */
static bool spells(const char *word, const char *name)
{
    const char *rest = text_after(word + strlen("--"), name);
    return rest && (!*rest || *rest == '=');
}

static void refuse_left_out(const struct cli *cli, const char *word)
{
    const struct flag *flags[MOST_FLAGS];
    size_t count = list_flags(cli->command, true, flags);

    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = flags[i];
        if (word[1] == '-' ? spells(word, flag->name) : word[1] == flag->key)
            die("flux-core's option --%s is not supported%s%s", flag->name,
                flag->help ? ": " : "", flag->help ? flag->help : "");
    }
}

/* word is "-x", or starts with "--". */
static _Noreturn void refuse_option(const struct cli *cli, const char *word,
                                    const struct flag **flags, size_t count)
{
    AUTO(free) char *given = xstrndup(word, strcspn(word, "="));
    AUTO(strv) struct strv names = {0};

    refuse_left_out(cli, word);
    for (size_t i = 0; i < count; i++)
        strv_add(&names, flags[i]->name);
    const char *meant = given[1] == '-' ? guess(given + 2, &names) : NULL;
    if (meant && streq(meant, given + 2))
        die("the option %s takes no value", given);
    if (meant)
        die("unknown option '%s': did you mean '--%s'?", given, meant);
    die("unknown option '%s' (see '%s --help')", given, cli->path);
}

/* Sets cli->flag and cli->value.  Returns the key, or -1 after the last. */
static int get_option(struct cli *cli, const struct flag **flags, size_t count)
{
    struct option options[MOST_FLAGS + 1] = {0};
    AUTO(buffer) struct buffer letters = {0};
    int index = -1;

    buffer_printf(&letters, "%s:", cli->command->wraps ? "+" : "");
    for (size_t i = 0; i < count; i++) {
        int key = flags[i]->key, need = value_need(flags[i]);
        options[i] = (struct option){flags[i]->name, need, NULL, key};
        if (key < FLAG_LONG_ONLY) /* as many colons as need says */
            buffer_append(&letters, (char[]){(char)key, ':', ':'}, 1 + need);
    }
    opterr = 0;
    int before = optind;
    int key = getopt_long(cli->argc, cli->argv, buffer_string(&letters),
                          options, &index);
    const char *word = cli->argv[optind - 1];
    bool attached = optarg && optarg != word;

    if (index >= 0 && word == optarg)
        word = cli->argv[optind - 2];
    if (key == ':')
        die("the option %s needs a value", word);
    /* Among several letters in one word, getopt has not yet moved on. */
    if (key == '?' && (optind == before || !text_after(word, "--")))
        refuse_option(cli, (char[]){'-', (char)optopt, 0}, flags, count);
    if (key == '?' || (index >= 0 && !spells(word, flags[index]->name)))
        refuse_option(cli, word, flags, count);

    /* "-g=1" is "-g 1", as it is to flux-core's Python commands. */
    cli->value = index < 0 && attached && *optarg == '=' ? optarg + 1 : optarg;
    for (size_t i = 0; index < 0 && i < count; i++)
        if (flags[i]->key == key)
            index = (int)i;
    if (index >= 0)
        cli->flag = flags[index];
    return key;
}

int cli_next(struct cli *cli)
{
    const struct flag *flags[MOST_FLAGS];
    size_t count = list_flags(cli->command, false, flags);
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
    return key;
}

const struct flag *cli_flag(const struct cli *cli, const char *name)
{
    const struct flag *flags[MOST_FLAGS];
    size_t count = list_flags(cli->command, false, flags);

    for (size_t i = 0; i < count; i++)
        if (streq(flags[i]->name, name))
            return flags[i];
    abort();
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

bool cli_wants_colour(const char *when)
{
    if (!when)
        return !getenv_or("NO_COLOR", NULL) && isatty(STDOUT_FILENO);
    if (streq(when, "auto"))
        return isatty(STDOUT_FILENO);
    if (!streq(when, "always") && !streq(when, "never"))
        die("--color: '%s' is not always, never or auto", when);
    return streq(when, "always");
}

json_int_t cli_jobid(const char *text)
{
    struct error err;
    uint64_t id;

    check(jobid_decode(text, &id, &err), &err);
    return (json_int_t)id;
}
