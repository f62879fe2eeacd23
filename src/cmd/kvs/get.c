/* get.c - flux kvs get and readlink. */
#include "cmd/kvs/kvs.h"

struct reading {
    const struct kvs_options *options;
    const char *key;
    int left; /* values to show; below zero if there is no end to them */
    int *unfinished;
};

static void print_value(const struct kvs_options *options, const char *key,
                        const json_t *treeobj)
{
    if (options->given['l'])
        printf("%s=", key);
    if (options->given['t']) {
        AUTO(free) char *text = json_print_ascii(treeobj);
        puts(text);
        return;
    }
    AUTO(blob) struct blob *bytes = treeobj_bytes(treeobj);
    bool raw = options->given['r'];
    size_t size = bytes->size;

    /* Some programs store a string with the NUL that ends it. */
    if (!raw && size > 0 && bytes->data[size - 1] == '\0')
        size--;
    fwrite(bytes->data, 1, size, stdout);
    if (!raw && bytes->size > 0)
        putchar('\n');
}

static void on_value(void *arg, struct msg *response)
{
    struct reading *reading = arg;
    struct error err;
    json_t *val;

    if (reading->left == 0 || !stream_goes_on(response))
        return;
    check(msg_unpack(response, &err, "{s:o}", "val", &val), &err);
    print_value(reading->options, reading->key, val);
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %m");
    if (reading->left > 0 && --reading->left == 0 &&
        --*reading->unfinished == 0)
        client_stop(reading->options->store.cli->client);
}

static void watch_all(const struct kvs_options *options, int flags, int count)
{
    struct cli *cli = options->store.cli;
    struct reading readings[cli->argc];
    int unfinished = cli->argc;

    for (int i = 0; i < cli->argc; i++) {
        readings[i] =
            (struct reading){options, cli->argv[i], count, &unfinished};
        client_stream(cli_client(cli),
                      kvs_question(options, cli->argv[i], flags), on_value,
                      &readings[i]);
    }
    cli_run(cli);
}

static int choose_flags(const struct kvs_options *options)
{
    const bool *given = options->given;

    if (given['w'] && given['S'])
        die("--stream cannot go with --watch");
    if (options->at && (given['w'] || given['W']))
        die("--at names a directory that never changes, so it cannot go with "
            "--watch or --waitcreate");
    return (given['t'] ? KVS_TREEOBJ : 0) | (given['W'] ? KVS_WAITCREATE : 0) |
           (!given['w'] ? 0
                        : KVS_WATCH | (given['u'] ? KVS_UNIQ : 0) |
                              (given['A'] ? KVS_WATCH_APPEND : 0) |
                              (given['f'] ? KVS_WATCH_FULL : 0));
}

static int run_get(struct cli *cli)
{
    AUTO(kvs_options) struct kvs_options options = {keystore_default(cli)};
    int count = 0;

    while (kvs_next(&options))
        count = cli_int(cli, 0, INT32_MAX);
    cli_expect(cli, 1, -1);
    int flags = choose_flags(&options);
    if (flags & KVS_WATCH) {
        watch_all(&options, flags, count ? count : -1);
        return 0;
    }
    for (int i = 0; i < cli->argc; i++) {
        AUTO(json) json_t *val = kvs_find(&options, cli->argv[i], flags);
        print_value(&options, cli->argv[i], val);
    }
    return 0;
}

static const struct flag get_flags[] = {
    {'r', "raw", NULL, "Add no newline"},
    {'t', "treeobj", NULL, "Show the RFC 11 tree object"},
    {'l', "label", NULL, "Put KEY= before each value"},
    {'W', "waitcreate", NULL, "Wait for the key to exist"},
    {'w', "watch", NULL, "Go on to show each new value"},
    {'c', "count", "N", "End a watch after N values"},
    {'u', "uniq", NULL, "In a watch, skip a value that repeats"},
    {'A', "append", NULL, "In a watch, show only what is appended"},
    {'f', "full", NULL, "No effect: a watch sees every change"},
    {'S', "stream", NULL, "No effect: a value comes in one piece"},
    {0}};

const struct command kvs_get_command = {"get",
                                        "KEY...",
                                        "Print values",
                                        {get_flags, at_flags, namespace_flags},
                                        .run = run_get};

static int run_readlink(struct cli *cli)
{
    AUTO(kvs_options) struct kvs_options options = {keystore_default(cli)};

    kvs_next(&options);
    cli_expect(cli, 1, -1);
    for (int i = 0; i < cli->argc; i++) {
        AUTO(json) json_t *link =
            kvs_find(&options, cli->argv[i], KVS_READLINK);
        AUTO(free) char *whole = kvs_link_target(link);
        const char *part = options.given['o']   ? "data.namespace"
                           : options.given['k'] ? "data.target"
                                                : NULL;
        const json_t *chosen = part ? json_path_get(link, part) : NULL;

        puts(chosen ? json_string_value(chosen) : whole);
    }
    return 0;
}

static const struct flag readlink_flags[] = {
    {'o', "namespace-only", NULL, "Print only the target's namespace"},
    {'k', "key-only", NULL, "Print only the target's key"},
    {0}};

const struct command kvs_readlink_command = {
    "readlink",
    "KEY...",
    "Print the targets of links",
    {readlink_flags, at_flags, namespace_flags},
    .run = run_readlink};
