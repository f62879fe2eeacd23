#include "cmd/command.h"
#include "cmd/manual.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/strv.h"

/* The page that the words spell, with or without "flux-"; or NULL. */
static const char *spelled_page(char *const *words)
{
    AUTO(strv) struct strv parts = {0};

    if (!text_after(words[0], "flux"))
        strv_add(&parts, "flux");
    strv_extend(&parts, words);
    AUTO(free) char *name = strv_join(&parts, "-");
    return manual_find(name);
}

/* Dies if the word is a near miss of a page that is no command's. */
static void refuse_typo(const char *word)
{
    AUTO(strv) struct strv topics = manual_topics();
    const char *meant = text_closest(word, (const char *const *)topics.items);
    if (meant)
        die("no page '%s': did you mean '%s'?", word, meant);
}

/* A build folder has no folders for sections, and a package compresses. */
static char *find_file(const char *folder, const char *page)
{
    const char *section = strrchr(page, '.') + 1;
    AUTO(free) char *installed =
        xasprintf("%s/man%s/%s", folder, section, page);
    AUTO(free) char *compressed = xasprintf("%s.gz", installed);
    AUTO(free) char *built = xasprintf("%s/%s", folder, page);

    return access(installed, R_OK) == 0    ? STEAL(installed)
           : access(compressed, R_OK) == 0 ? STEAL(compressed)
           : access(built, R_OK) == 0      ? STEAL(built)
                                           : NULL;
}

/* Returns only if it fails.  It names the file, since flux-core's page of the
 * same name may come first on MANPATH. */
static int become_man(const char *page, struct error *err)
{
    AUTO(free) char *folder = install_path(INSTALL_MANUAL);
    AUTO(free) char *file = find_file(folder, page);

    if (!file)
        return fail(err, "the page %s is not in %s", page, folder);
    execlp("man", "man", "-l", file, NULL);
    return fail(err, "cannot run man (Debian's man-db) to show %s: %m", file);
}

static int run(struct cli *cli)
{
    struct cli topic = {&flux_command, "flux"};
    struct error err;

    cli_next(cli);
    if (cli->argc == 0) {
        cli_print_help(&topic);
        return 0;
    }
    char **words = cli->argv + (cli->argc > 1 && streq(cli->argv[0], "flux"));
    const char *page = spelled_page(words);
    if (!page && !cli_subcommand(&flux_command, *words))
        refuse_typo(*words);
    for (; *words; words++)
        if (!page || cli_subcommand(topic.command, *words))
            cli_descend(&topic, *words);
    if (!page)
        page = manual_page_of(&topic);

    become_man(page, &err);
    if (page != manual_page_of(&topic))
        die("%s", err.text);
    complain("%s; here is '%s --help'", err.text, topic.path);
    cli_print_help(&topic);
    return 0;
}

const struct command help_command = {"help", "[COMMAND... | PAGE]",
                                     "List the commands, or open a manual page",
                                     .run = run};
