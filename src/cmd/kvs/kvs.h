/* kvs.h - what the subcommands of `flux kvs` share. */
#pragma once

#include "cmd/support/keystore.h"

extern const struct command kvs_get_command, kvs_readlink_command,
    kvs_put_command, kvs_unlink_command, kvs_link_command, kvs_mkdir_command,
    kvs_copy_command, kvs_move_command, kvs_sync_command, kvs_dir_command,
    kvs_ls_command, kvs_getroot_command, kvs_version_command, kvs_wait_command,
    kvs_namespace_command, kvs_eventlog_command;

extern const struct flag namespace_flags[], at_flags[];

struct kvs_options {
    struct keystore store;
    json_t *at;      /* the directory that keys are counted from; may be NULL */
    bool given[128]; /* by letter */
};

/* Start with {keystore_default(cli)}. */
static inline void auto_kvs_options(struct kvs_options *options)
{
    json_decref(options->at);
}

/* Like cli_next, but it notes each option, and returns only those with a value
 * that is not for namespace_flags or at_flags. */
int kvs_next(struct kvs_options *options);

/* A tree object that the user wrote, or dies. */
json_t *kvs_parse_treeobj(const char *text, size_t size);

/* keystore_question and keystore_find, with --at; a failure dies. */
struct msg *kvs_question(const struct kvs_options *options, const char *key,
                         int flags);
json_t *kvs_find(const struct kvs_options *options, const char *key, int flags);

/* "NAMESPACE::KEY" or "KEY", which the caller frees. */
char *kvs_link_target(const json_t *symlink);

/* Prints the root that a response describes, in the form that -s or -b chose,
 * or else as a dirref. */
void kvs_print_root(const struct kvs_options *options, struct msg *response);
