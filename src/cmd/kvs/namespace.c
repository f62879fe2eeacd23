/* namespace.c - flux kvs namespace, and what asks about a namespace's root:
 * getroot, version and wait. */
#include "cmd/kvs/kvs.h"

static struct msg *get_root(struct kvs_options *options)
{
    struct cli *cli = options->store.cli;

    kvs_next(options);
    cli_expect(cli, 0, 0);
    return cli_call(
        cli, RANK_ANY, "kvs.getroot",
        xpack("{s:o}", "namespace", keystore_name(options->store.space)));
}

static int run_getroot(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    AUTO(msg) struct msg *response = get_root(&options);
    struct error err;
    int owner;

    check(msg_unpack(response, &err, "{s:i}", "owner", &owner), &err);
    if (options.given['o'])
        printf("%u\n", (unsigned)owner);
    else
        kvs_print_root(&options, response);
    return 0;
}

static const struct flag getroot_flags[] = {
    {'o', "owner", NULL, "Print the owner's user id"},
    {'b', "blobref", NULL, "Print only the reference"},
    {'s', "sequence", NULL, "Print the version"},
    {0}};

const struct command kvs_getroot_command = {
    "getroot",
    "",
    "Print a reference to the keys as they are now",
    {getroot_flags, namespace_flags},
    .run = run_getroot};

static int run_version(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli), .given['s'] = true};
    AUTO(msg) struct msg *response = get_root(&options);

    kvs_print_root(&options, response);
    return 0;
}

const struct command kvs_version_command = {"version",
                                            "",
                                            "Print the count of commits",
                                            {namespace_flags},
                                            .run = run_version};

static int run_wait(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    struct error err;
    int64_t version;

    kvs_next(&options);
    cli_expect(cli, 1, 1);
    check(text_to_int(cli->argv[0], 0, INT32_MAX, &version, &err), &err);
    msg_unref(cli_call(cli, RANK_ANY, "kvs.wait-version",
                       xpack("{s:o s:i}", "namespace",
                             keystore_name(options.store.space), "rootseq",
                             (int)version)));
    return 0;
}

const struct command kvs_wait_command = {"wait",
                                         "VERSION",
                                         "Wait until a version is reached",
                                         {namespace_flags},
                                         .run = run_wait};

/* Sends the request for each operand. */
static int for_each_name(struct cli *cli, const char *topic, json_t *common)
{
    cli_expect(cli, 1, -1);
    for (int i = 0; i < cli->argc; i++) {
        json_t *json = xpack("{s:o}", "namespace", keystore_name(cli->argv[i]));
        json_object_update(json, common);
        msg_unref(cli_call(cli, RANK_ANY, topic, json));
    }
    return 0;
}

/* Either a dirref, or the reference in one. */
static json_t *read_rootref(const char *text)
{
    struct error err;
    json_t *ref;

    if (*text != '{')
        return keystore_name(text);
    AUTO(json) json_t *dirref = kvs_parse_treeobj(text, strlen(text));
    check(json_take_apart(dirref, "dirref", &err, "{s:[O]}", "data", &ref),
          &err);
    return ref;
}

static int run_create(struct cli *cli)
{
    AUTO(json) json_t *json = xpack("{s:i s:i}", "owner", -1, "flags", 0);

    for (int key; (key = cli_next(cli));) {
        if (key == 'o')
            json_object_set_new(json, "owner",
                                json_integer(cli_int(cli, 0, INT32_MAX)));
        else
            json_object_set_new(json, "rootref", read_rootref(cli->value));
    }
    return for_each_name(cli, "kvs.namespace-create", json);
}

static int run_remove(struct cli *cli)
{
    cli_next(cli);
    return for_each_name(cli, "kvs.namespace-remove", NULL);
}

static int run_list(struct cli *cli)
{
    struct error err;
    json_t *spaces, *space;
    size_t i;

    cli_next(cli);
    cli_expect(cli, 0, 0);
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "kvs.namespace-list", NULL);
    check(msg_unpack(response, &err, "{s:o}", "namespaces", &spaces), &err);
    printf("%-36s %10s %10s\n", "NAMESPACE", "OWNER", "FLAGS");
    json_array_foreach (spaces, i, space) {
        const char *name;
        int owner, flags;

        check(json_take_apart(space, "namespace", &err, "{s:s s:i s:i}",
                              "namespace", &name, "owner", &owner, "flags",
                              &flags),
              &err);
        AUTO(free) char *shown = text_printable(name);
        printf("%-36s %10u 0x%08X\n", shown, (unsigned)owner, (unsigned)flags);
    }
    return 0;
}

static const struct flag create_flags[] = {
    {'o', "owner", "UID", "Record this user as the owner"},
    {'r', "rootref", "TREEOBJ", "Start with a copy of this directory"},
    {0}};

static const struct command create = {"create",
                                      "NAME...",
                                      "Make namespaces",
                                      {create_flags},
                                      .run = run_create},
                            removal = {"remove", "NAME...",
                                       "Remove namespaces, with their keys",
                                       .run = run_remove},
                            list = {"list", "", "List the namespaces",
                                    .run = run_list};

const struct command kvs_namespace_command = {
    "namespace", "COMMAND [ARGS...]", "Make, remove or list namespaces",
    .wraps = true,
    .subcommands =
        (const struct command *const[]){&create, &removal, &list, NULL}};
