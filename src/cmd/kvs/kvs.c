#include "cmd/kvs/kvs.h"

#include "common/base/alloc.h"

const struct flag namespace_flags[] = {
    {'N', "namespace", "NAME", "Use this namespace"}, {0}};

const struct flag at_flags[] = {
    {'a', "at", "TREEOBJ", "Count keys from this directory"}, {0}};

int kvs_next(struct kvs_options *options)
{
    struct cli *cli = options->store.cli;

    for (int key; (key = cli_next(cli));) {
        options->given[key] = true;
        if (cli->flag == namespace_flags) {
            options->store.space = cli->value;
        } else if (cli->flag == at_flags) {
            json_decref(options->at);
            options->at = kvs_parse_treeobj(cli->value, strlen(cli->value));
        } else if (cli->flag->value) {
            return key;
        }
    }
    return 0;
}

json_t *kvs_parse_treeobj(const char *text, size_t size)
{
    json_error_t why;
    json_t *json = json_loadb(text, size, 0, &why);

    if (!json)
        die("malformed tree object: %s", why.text);
    return json;
}

struct msg *kvs_question(const struct kvs_options *options, const char *key,
                         int flags)
{
    struct msg *question = keystore_question(&options->store, key, flags);

    if (options->at)
        json_object_set(question->json, "rootdir", options->at);
    return question;
}

json_t *kvs_find(const struct kvs_options *options, const char *key, int flags)
{
    struct error err;
    json_t *treeobj =
        keystore_ask(&options->store, kvs_question(options, key, flags), &err);

    if (!treeobj)
        die("%s", err.text);
    return treeobj;
}

char *kvs_link_target(const json_t *symlink)
{
    const char *space = NULL, *target;
    struct error err;

    check(json_take_apart(json_object_get(symlink, "data"), "link", &err,
                          "{s?s s:s}", "namespace", &space, "target", &target),
          &err);
    return space ? xasprintf("%s::%s", space, target) : xstrdup(target);
}

void kvs_print_root(const struct kvs_options *options, struct msg *response)
{
    const char *ref;
    struct error err;
    int sequence;

    check(msg_unpack(response, &err, "{s:s s:i}", "rootref", &ref, "rootseq",
                     &sequence),
          &err);
    if (options->given['s'])
        printf("%d\n", sequence);
    else if (options->given['b'])
        printf("%s\n", ref);
    else
        printf("{\"data\":[\"%s\"],\"type\":\"dirref\",\"ver\":1}\n", ref);
}

const struct command kvs_command = {
    "kvs",
    "COMMAND [ARGS...]",
    "Share values through the key-value store",
    .wraps = true,
    .left_out = "dropcache",
    .subcommands = (const struct command *const[]){
        &kvs_get_command, &kvs_put_command, &kvs_dir_command, &kvs_ls_command,
        &kvs_unlink_command, &kvs_link_command, &kvs_readlink_command,
        &kvs_mkdir_command, &kvs_copy_command, &kvs_move_command,
        &kvs_getroot_command, &kvs_version_command, &kvs_wait_command,
        &kvs_sync_command, &kvs_namespace_command, &kvs_eventlog_command,
        NULL}};
