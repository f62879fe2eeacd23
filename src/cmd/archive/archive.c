#include "cmd/archive/archive.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"

const struct flag archive_name_flags[] = {
    {'n', "name", "NAME", "The archive, instead of 'main'"},
    {ARCHIVE_OWN_NAMESPACE, "no-force-primary", NULL,
     "Heed FLUX_KVS_NAMESPACE"},
    {0}};

const struct flag archive_file_flags[] = {
    {'C', "directory", "DIR", "Work in this folder"},
    {'v', "verbose", "[LEVEL]", "Name each file on standard error"},
    {ARCHIVE_OVERWRITE, "overwrite", NULL, "Replace what exists"},
    {0}};

struct archive archive_default(struct cli *cli)
{
    return (struct archive){{cli, "primary"}, "main"};
}

int archive_next(struct archive *archive)
{
    struct cli *cli = archive->store.cli;

    for (int key; (key = cli_next(cli));) {
        if (key == 'n')
            archive->name = cli->value;
        else if (key == ARCHIVE_OWN_NAMESPACE)
            archive->store = keystore_default(cli);
        else if (key == 'C')
            archive->directory = cli->value;
        else if (key == 'v')
            archive->verbose = !cli->value || !streq(cli->value, "0");
        else if (key == ARCHIVE_OVERWRITE)
            archive->overwrite = true;
        else
            return key;
    }
    return 0;
}

char *archive_key(const struct archive *archive, const char *format, ...)
{
    const char *last = strrchr(archive->name, '_');
    va_list args;

    if (!*archive->name || (last && streq(last, "_blobs")))
        die("an archive's name cannot be empty or end in _blobs");
    va_start(args, format);
    AUTO(free) char *tail = xvasprintf(format, args);
    va_end(args);
    AUTO(free) char *name = text_replace(archive->name, ".", "%2E");
    return xasprintf("archive.%s%s", name, tail);
}

json_t *archive_parts(const struct archive *archive, int flags)
{
    AUTO(free) char *key = archive_key(archive, "%s", "");
    AUTO(strv) struct strv lines = {0};
    struct error err;
    AUTO(json) json_t *val = keystore_find(&archive->store, key, flags, &err);

    if (!val && err.code == ENOENT)
        return NULL;
    if (!val)
        die("%s", err.text);
    AUTO(blob) struct blob *text = treeobj_bytes(val);
    json_t *parts = json_array();
    strv_split(&lines, text->data, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        json_t *part = json_loads(lines.items[i], 0, NULL);
        if (!json_is_string(json_object_get(part, "part")) ||
            !json_is_integer(json_object_get(part, "chunks")))
            die("the key %s is not an archive of Efflux's", key);
        json_array_append_new(parts, part);
    }
    return parts;
}

struct archiver archiver_start(const struct archive *archive, const char *mode,
                               char *const *operands)
{
    AUTO(strv) struct strv argv = {0};
    int theirs = streq(mode, "-c") ? STDOUT_FILENO : STDIN_FILENO, ends[2];
    struct spawn spawn = {.death_signal = SIGKILL};
    struct error err;

    strv_take(&argv, install_path(INSTALL_ARCHIVER));
    strv_take(&argv, xasprintf("%s%s%s", mode, archive->verbose ? "v" : "",
                               archive->overwrite ? "o" : ""));
    strv_add(&argv, "--");
    strv_extend(&argv, operands);
    if (archive->directory && chdir(archive->directory) < 0)
        die("cannot enter %s: %m", archive->directory);
    if (pipe2(ends, O_CLOEXEC) < 0)
        die("cannot make a pipe: %m");
    /* Room for a chunk lets the helper work while the next one travels. */
    fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
    spawn.argv = argv.items;
    spawn.stdio[theirs] = ends[theirs];
    pid_t pid = process_spawn(&spawn, &err);
    if (pid < 0)
        die("cannot run %s", err.text);
    close(ends[theirs]);
    signal(SIGPIPE, SIG_IGN);
    return (struct archiver){pid, ends[!theirs]};
}

static int reap(struct archiver *archiver)
{
    int status = 0;

    auto_fd(&archiver->fd);
    TEMP_FAILURE_RETRY(waitpid(archiver->pid, &status, 0));
    return status;
}

bool archiver_finish(struct archiver *archiver)
{
    int status = reap(archiver);

    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        complain("interrupted: %s", strsignal(WTERMSIG(status)));
    return status == 0;
}

void archiver_abort(struct archiver *archiver)
{
    kill(archiver->pid, SIGKILL);
    reap(archiver);
}

const struct command archive_command = {
    "archive", "COMMAND [ARGS...]", "Carry files to other nodes, in the KVS",
    .wraps = true,
    .subcommands = (const struct command *const[]){
        &archive_create_command, &archive_list_command,
        &archive_extract_command, &archive_remove_command,
        &archive_stage_command, NULL}};
