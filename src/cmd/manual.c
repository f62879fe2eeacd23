#include "cmd/manual.h"

#include <ctype.h>

#include "common/base/alloc.h"

enum { MOST_EXAMPLES = 4 };

/* Strings, end to end: for each page its name, its examples and an empty one.
 * With no pointer in it, it costs nothing to load. */
static const char pages[] =
#include "cmd/manual.inc"
    ;

static const char *after(const char *string)
{
    return string + strlen(string) + 1;
}

static const char *next_page(const char *page)
{
    while (*page)
        page = after(page);
    return *after(page) ? after(page) : NULL;
}

struct strv manual_topics(void)
{
    struct strv topics = {0};

    for (const char *page = pages; page; page = next_page(page)) {
        const char *section = strrchr(page, '.');
        if (streq(section, ".1"))
            continue;
        const char *name = text_after(page, "flux-");
        AUTO(free) char *topic = xstrndup(name, (size_t)(section - name));
        if (!cli_subcommand(&flux_command, topic))
            strv_add(&topics, topic);
    }
    return topics;
}

const char *manual_find(const char *name)
{
    for (const char *page = pages; page; page = next_page(page)) {
        const char *rest = text_after(page, name);
        if (rest && (!*rest || *rest == '.'))
            return page;
    }
    return NULL;
}

/* "flux cancel" for `flux job cancel`, which is the same command. */
static char *usual_path(const struct cli *cli)
{
    const char *name = cli->command->name;

    if (cli_subcommand(&flux_command, name) == cli->command)
        return xasprintf("flux %s", name);
    return xstrdup(cli->path);
}

const char *manual_page_of(const struct cli *cli)
{
    AUTO(free) char *path = usual_path(cli);
    AUTO(free) char *name = text_replace(path, " ", "-");
    const char *page;

    while (!(page = manual_find(name))) /* "flux" has one */
        *strrchr(name, '-') = '\0';
    return page;
}

static bool uses(const char *example, const char *path)
{
    for (const char *at = example; (at = strstr(at, path)); at++) {
        unsigned char next = at[strlen(path)];
        if (!isalnum(next) && next != '-')
            return true;
    }
    return false;
}

void manual_print_examples(const struct cli *cli)
{
    AUTO(free) char *path = usual_path(cli);
    int count = 0;

    for (const char *example = after(manual_page_of(cli));
         *example && count < MOST_EXAMPLES; example = after(example))
        if (uses(example, path))
            printf("\n%s%s", count++ ? "" : "Examples:\n", example);
}
