#include "cmd/support/listing.h"

const struct flag listing_flags[] = {
    {'o', "format", "FORMAT", "A format, or its name; 'help' lists those"},
    {'n', "no-header", NULL, "Leave out the header"},
    {0},
};

bool listing_take_flag(struct listing *listing, const struct cli *cli, int key)
{
    if (key == 'o')
        listing->format = cli->value;
    listing->no_header |= key == 'n';
    return key == 'o' || key == 'n';
}

static const struct named_format *find(const struct listing *listing,
                                       const char *name)
{
    for (const struct named_format *each = listing->formats; each->name; each++)
        if (streq(each->name, name))
            return each;
    die("'%s' is not the name of a format (see -o help), and has no field such "
        "as {%s}",
        name, listing->columns->name);
}

struct table *listing_open(const struct listing *listing)
{
    const char *format =
        listing->format ? listing->format : getenv(listing->variable);
    struct error err;

    format = format && *format ? format : "default";
    if (streq(format, "help")) {
        for (const struct named_format *each = listing->formats; each->name;
             each++)
            printf("  %-12s %s\n", each->name, each->description);
        exit(EXIT_SUCCESS);
    }
    if (text_after(format, "get-config="))
        die("get-config is not supported: formats are not read from files");
    if (!strchr(format, '{'))
        format = find(listing, format)->format;
    struct table *table = table_create(format, listing->columns, &err);
    if (!table)
        die("%s", err.text);
    return table;
}
