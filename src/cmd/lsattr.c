#include "cmd/command.h"
#include "common/base/strv.h"

static int run(struct cli *cli)
{
    AUTO(strv) struct strv names = {0};
    bool values = false;
    json_t *list, *name;
    struct error err;
    size_t index;

    while (cli_next(cli))
        values = true;
    cli_expect(cli, 0, 0);
    AUTO(msg) struct msg *response = cli_call(cli, RANK_ANY, "attr.list", NULL);
    check(msg_unpack(response, &err, "{s:o}", "names", &list), &err);
    json_array_foreach (list, index, name)
        strv_take(&names, json_to_plain(name));
    strv_sort(&names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO(free) char *shown = text_printable(names.items[i]);
        if (!values) {
            puts(shown);
            continue;
        }
        AUTO(free) char *value = cli_attr(cli, names.items[i]);
        AUTO(free) char *line = text_printable(value);
        printf("%-39s %s\n", shown, line);
    }
    return 0;
}

static const struct flag flags[] = {
    {'v', "values", NULL, "Show their values too"},
    {0},
};

const struct command lsattr_command = {
    "lsattr", "", "List the attributes of the broker", {flags}, .run = run};
