/* change.c - the subcommands that commit: put, unlink, link, mkdir, copy, move
 * and sync. */
#include "cmd/kvs/kvs.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"

static const struct flag root_flags[] = {
    {'O', "treeobj-root", NULL, "Print the new root as a tree object"},
    {'b', "blobref", NULL, "Print the new root's reference"},
    {'s', "sequence", NULL, "Print the new version"},
    {0}};

/* Takes ops.  Returns the exit code. */
static int commit(const struct kvs_options *options, json_t *ops)
{
    struct error err;
    AUTO(msg) struct msg *response =
        keystore_commit(&options->store, ops, NULL, &err);

    if (!response)
        die("%s", err.text);
    if (options->given['O'] || options->given['b'] || options->given['s'])
        kvs_print_root(options, response);
    return 0;
}

static json_t *read_value(const struct kvs_options *options, const char *text)
{
    AUTO(buffer) struct buffer value = {0};
    ssize_t count = 0;

    if (!streq(text, "-") || !(options->given['r'] || options->given['t']))
        buffer_printf(&value, "%s", text);
    else
        while (value.size <= KVS_VALUE_MAX &&
               (count = buffer_read(&value, STDIN_FILENO, 1 << 20)) > 0)
            ;
    if (count < 0)
        die("cannot read standard input: %m");
    if (value.size > KVS_VALUE_MAX)
        die("the value is too large (the limit is %d MiB)",
            KVS_VALUE_MAX >> 20);
    const char *bytes = buffer_string(&value);
    return options->given['t'] ? kvs_parse_treeobj(bytes, value.size)
                               : treeobj_from_bytes(bytes, value.size);
}

static int run_put(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    json_t *ops = json_array();

    kvs_next(&options);
    cli_expect(cli, 1, -1);
    for (int i = 0; i < cli->argc; i++) {
        const char *equals = strchr(cli->argv[i], '=');
        if (!equals)
            die("'%s' has no value (write KEY=VALUE)", cli->argv[i]);
        AUTO(free) char *key = xstrndup(cli->argv[i], equals - cli->argv[i]);
        keystore_add_op(ops, key, options.given['A'] ? KVS_APPEND : 0,
                        read_value(&options, equals + 1));
    }
    return commit(&options, ops);
}

static const struct flag put_flags[] = {
    {'r', "raw", NULL, "Let the value - stand for standard input"},
    {'t', "treeobj", NULL, "The values are RFC 11 tree objects"},
    {'A', "append", NULL, "Add to the end of the values"},
    {'n', "no-merge", NULL, "No effect: commits fail one by one"},
    {'S', "sync", NULL, "No effect: a statedir is always synced"},
    {0}};

const struct command kvs_put_command = {
    "put",
    "KEY=VALUE...",
    "Set values, all or none",
    {put_flags, root_flags, namespace_flags},
    .run = run_put};

/* Whether there is anything to remove.  Dies if it may not be. */
static bool check_unlink(const struct kvs_options *options, const char *key)
{
    struct error err;
    AUTO(json) json_t *treeobj =
        keystore_find(&options->store, key, KVS_TREEOBJ, &err);

    if (!treeobj && !(err.code == ENOENT && options->given['f']))
        die("cannot unlink %s", err.text);
    if (treeobj_is_dir(treeobj) && !options->given['R']) {
        AUTO(json) json_t *dir = kvs_find(options, key, KVS_READDIR);
        if (json_object_size(json_object_get(dir, "data")) > 0)
            die("cannot unlink %s: Directory not empty (-R removes it)", key);
    }
    return treeobj;
}

static int run_unlink(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    json_t *ops = json_array();

    kvs_next(&options);
    cli_expect(cli, 1, -1);
    for (int i = 0; i < cli->argc; i++)
        if (check_unlink(&options, cli->argv[i]))
            keystore_add_op(ops, cli->argv[i], 0, NULL);
    return commit(&options, ops);
}

static const struct flag unlink_flags[] = {
    {'R', "recursive", NULL, "Remove a directory and all in it"},
    {'f', "force", NULL, "Pass over keys that do not exist"},
    {0}};

const struct command kvs_unlink_command = {
    "unlink",
    "KEY...",
    "Remove keys",
    {unlink_flags, root_flags, namespace_flags},
    .run = run_unlink};

static int run_link(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    json_t *ops = json_array();
    const char *space = NULL;

    while (kvs_next(&options))
        space = cli->value;
    cli_expect(cli, 2, 2);
    keystore_add_op(ops, cli->argv[1], 0,
                    xpack("{s:i s:s s:{s:o* s:o}}", "ver", 1, "type", "symlink",
                          "data", "namespace",
                          space ? keystore_name(space) : NULL, "target",
                          keystore_name(cli->argv[0])));
    return commit(&options, ops);
}

static const struct flag link_flags[] = {
    {'T', "target-namespace", "NAME", "The target is in this namespace"}, {0}};

const struct command kvs_link_command = {
    "link",
    "TARGET LINKNAME",
    "Make a symbolic link",
    {link_flags, root_flags, namespace_flags},
    .run = run_link};

static int run_mkdir(struct cli *cli)
{
    struct kvs_options options = {keystore_default(cli)};
    json_t *ops = json_array();

    kvs_next(&options);
    cli_expect(cli, 1, -1);
    for (int i = 0; i < cli->argc; i++)
        keystore_add_op(
            ops, cli->argv[i], 0,
            xpack("{s:i s:s s:{}}", "ver", 1, "type", "dir", "data"));
    return commit(&options, ops);
}

const struct command kvs_mkdir_command = {
    "mkdir",
    "KEY...",
    "Make empty directories, in place of what is there",
    {root_flags, namespace_flags},
    .run = run_mkdir};

/* Within a namespace a move is one commit.  It removes first, so that a key
 * can move to below itself. */
static int transfer(struct cli *cli, bool moving)
{
    struct kvs_options from = {keystore_default(cli)}, to = from;
    json_t *ops = json_array();

    for (int key; (key = kvs_next(&from));)
        (key == 'S' ? &from : &to)->store.space = cli->value;
    cli_expect(cli, 2, 2);
    const char *source = cli->argv[0];
    json_t *treeobj = kvs_find(&from, source, KVS_TREEOBJ);
    bool within = streq(from.store.space, to.store.space);

    if (moving && within)
        keystore_add_op(ops, source, 0, NULL);
    keystore_add_op(ops, cli->argv[1], 0, treeobj);
    commit(&to, ops);
    if (!moving || within)
        return 0;
    ops = json_array();
    keystore_add_op(ops, source, 0, NULL);
    return commit(&from, ops);
}

static int run_copy(struct cli *cli)
{
    return transfer(cli, false);
}

static int run_move(struct cli *cli)
{
    return transfer(cli, true);
}

static const struct flag transfer_flags[] = {
    {'S', "src-namespace", "NAME", "The source is in this namespace"},
    {'D', "dst-namespace", "NAME", "The destination is in this namespace"},
    {0}};

const struct command kvs_copy_command = {"copy",
                                         "SOURCE DESTINATION",
                                         "Copy a key, with all below it",
                                         {transfer_flags},
                                         .run = run_copy};

const struct command kvs_move_command = {"move",
                                         "SOURCE DESTINATION",
                                         "Rename a key",
                                         {transfer_flags},
                                         .run = run_move};

static int run_sync(struct cli *cli)
{
    struct kvs_options options = {{cli, "primary"}};

    kvs_next(&options);
    cli_expect(cli, 0, 0);
    return commit(&options, json_array());
}

const struct command kvs_sync_command = {
    "sync", "", "Wait until earlier commits are in the statedir",
    .run = run_sync};
