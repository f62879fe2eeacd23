/* extract.c - flux archive list, extract and stage. */
#include <math.h>

#include "cmd/archive/archive.h"
#include "cmd/support/deadline.h"

enum { WAITCREATE = ARCHIVE_OTHER_FLAGS, PATTERN, BARRIER, NODES };

/* The keys of the chunks, in order. */
static void add_chunks(const struct archive *archive, struct strv *keys)
{
    AUTO(json) json_t *parts = archive_parts(archive, 0);
    json_t *part;
    size_t i;

    if (!parts)
        die("there is no archive '%s'", archive->name);
    json_array_foreach (parts, i, part) {
        const char *name = json_string_value(json_object_get(part, "part"));
        json_int_t count = json_integer_at(part, "chunks");
        for (json_int_t n = 0; n < count; n++)
            strv_take(keys, archive_key(archive, "_blobs.%s.%lld", name, n));
    }
}

/* False if the helper has gone, which then has its own story. */
static bool feed(const struct archiver *archiver, const struct blob *bytes)
{
    for (size_t done = 0; done < blob_size(bytes);) {
        ssize_t count =
            write(archiver->fd, bytes->data + done, bytes->size - done);
        if (count < 0)
            return false;
        done += count;
    }
    return true;
}

/* Has the helper read the chunks.  Returns the exit code. */
static int replay(const struct archive *archive, const struct strv *keys,
                  const char *mode, const char *pattern)
{
    struct archiver archiver =
        archiver_start(archive, mode, (char *[]){(char *)pattern, NULL});
    struct error err;

    for (size_t i = 0; i < keys->count; i++) {
        struct msg *question =
            keystore_question(&archive->store, keys->items[i], 0);

        json_object_set_new(question->json, "bulk", json_true());
        AUTO(msg) struct msg *response =
            client_call(cli_client(archive->store.cli), question, &err);
        if (!response) {
            archiver_abort(&archiver);
            die("%s", err.code == ENOENT
                          ? "the archive was removed or replaced while in use"
                          : err.text);
        }
        if (!feed(&archiver, response->bulk))
            break;
    }
    return archiver_finish(&archiver) ? 0 : EXIT_FAILURE;
}

static int run_list(struct cli *cli)
{
    struct archive archive = archive_default(cli);
    AUTO(strv) struct strv keys = {0};
    const char *mode = "-t";

    while (archive_next(&archive))
        mode = "-tl";
    cli_expect(cli, 0, 1);
    add_chunks(&archive, &keys);
    return replay(&archive, &keys, mode, cli->argv[0]);
}

static const struct flag list_flags[] = {
    {'l', "long", NULL, "Show types, modes and sizes"},
    FLAG_LEFT_OUT(0, "raw", "an archive is kept as pax, not as RFC 37 objects"),
    {0}};

const struct command archive_list_command = {"list",
                                             "[PATTERN]",
                                             "Name the files in an archive",
                                             {archive_name_flags, list_flags},
                                             .run = run_list};

/* The time counts only once the archive is known to be missing. */
static void await_archive(struct archive *archive, double timeout_s)
{
    AUTO(json) json_t *parts = archive_parts(archive, 0);
    AUTO(deadline) struct deadline deadline = {0};

    if (parts)
        return;
    deadline_start(&deadline, archive->store.cli, timeout_s,
                   "the archive '%s' was not created in time", archive->name);
    json_decref(archive_parts(archive, KVS_WAITCREATE));
}

static int run_extract(struct cli *cli)
{
    struct archive archive = archive_default(cli);
    AUTO(strv) struct strv keys = {0};
    const char *mode = "-x";
    double wait_s = -1;

    for (int key; (key = archive_next(&archive));) {
        if (key == WAITCREATE)
            wait_s = cli->value ? cli_duration(cli) : INFINITY;
        else
            mode = "-t";
    }
    cli_expect(cli, 0, 1);
    if (wait_s >= 0)
        await_archive(&archive, wait_s);
    add_chunks(&archive, &keys);
    return replay(&archive, &keys, mode, cli->argv[0]);
}

static const struct flag extract_flags[] = {
    {'t', "list-only", NULL, "Only name the files"},
    {WAITCREATE, "waitcreate", "[DURATION]", "Wait for the archive to exist"},
    {0}};

const struct command archive_extract_command = {
    "extract",
    "[PATTERN]",
    "Write an archive's files here",
    {archive_name_flags, archive_file_flags, extract_flags},
    .run = run_extract};

static int run_stage(struct cli *cli)
{
    struct archive archive = archive_default(cli);
    AUTO(strv) struct strv keys = {0};
    const char *pattern = NULL, *barrier = "";
    int nnodes = 1;

    for (int key; (key = archive_next(&archive));) {
        if (key == PATTERN)
            pattern = cli->value;
        else if (key == BARRIER)
            barrier = cli->value;
        else
            nnodes = cli_int(cli, 1, INT32_MAX);
    }
    archive.overwrite = true;
    for (int i = 0; i < cli->argc; i++) {
        archive.name = cli->argv[i];
        add_chunks(&archive, &keys);
    }
    if (keys.count > 0 && replay(&archive, &keys, "-x", pattern) != 0)
        return EXIT_FAILURE;
    if (nnodes > 1)
        msg_unref(cli_call(cli, RANK_ANY, "kvs.barrier",
                           xpack("{s:o s:i}", "name", keystore_name(barrier),
                                 "nprocs", nnodes)));
    return 0;
}

static const struct flag stage_flags[] = {
    {'C', "directory", "DIR", "Work in this folder"},
    {PATTERN, "pattern", "PATTERN", "Extract only the files that match"},
    {BARRIER, "barrier", "NAME", "Then wait at this barrier"},
    {NODES, "nodes", "N", "Until this many have come to it"},
    {0}};

const struct command archive_stage_command = {
    "stage",
    "[NAME...]",
    "Do one node's share of -o stage-in; for job shells",
    {stage_flags},
    .run = run_stage};
