/* create.c - flux archive create and remove. */
#include <math.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/random.h>

#include "cmd/archive/archive.h"
#include "common/base/alloc.h"

enum { CHUNK_MIN = 4 << 10, CHUNK_DEFAULT = 1 << 20, CHUNK_MAX = 8 << 20 };
enum { APPEND = ARCHIVE_OTHER_FLAGS, CHUNK_SIZE, THRESHOLD, PRESERVE, MMAP };

struct upload {
    struct archive archive;
    bool append;
    size_t chunk_size;
    char part[17];
    int chunks;
};

static volatile sig_atomic_t helper_pid;

/* Its failure then has us take back what was sent. */
static void pass_signal(int signum)
{
    kill(helper_pid, signum);
}

static void catch_signals(pid_t pid)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    /* A second one ends us, in case the broker does not answer. */
    struct sigaction action = {.sa_handler = pass_signal,
                               .sa_flags = SA_RESTART | SA_RESETHAND};

    helper_pid = pid;
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i], &action, NULL);
}

/* Takes ops and bulk. */
static int commit(const struct archive *archive, json_t *ops, struct blob *bulk,
                  struct error *err)
{
    AUTO(msg) struct msg *response =
        keystore_commit(&archive->store, ops, bulk, err);

    return response ? 0 : -1;
}

static int send_chunks(struct upload *upload, int fd, struct error *err)
{
    AUTO(file) FILE *in = fdopen(dup(fd), "r");
    AUTO(free) char *chunk = xmalloc(upload->chunk_size);

    for (size_t size; in && (size = fread(chunk, 1, upload->chunk_size, in));) {
        AUTO(free) char *key = archive_key(&upload->archive, "_blobs.%s.%d",
                                           upload->part, upload->chunks++);
        json_t *ops = json_array();

        json_object_set_new(keystore_add_op(ops, key, 0, NULL), "bulk",
                            json_true());
        if (commit(&upload->archive, ops, blob_create(chunk, size), err) < 0)
            return -1;
    }
    return !in || ferror(in) ? fail(err, "cannot read from the helper: %m") : 0;
}

static void drop_part(const struct archive *archive, json_t *ops,
                      const char *part)
{
    AUTO(free) char *key = archive_key(archive, "_blobs.%s", part);

    keystore_add_op(ops, key, 0, NULL);
}

/* An archive that is overwritten lasts until the new one is whole. */
static int publish(const struct upload *upload, struct error *err)
{
    const struct archive *archive = &upload->archive;
    AUTO(free) char *key = archive_key(archive, "%s", "");
    AUTO(free) char *line = xasprintf("{\"part\":\"%s\",\"chunks\":%d}\n",
                                      upload->part, upload->chunks);
    AUTO(json) json_t *old =
        archive->overwrite ? archive_parts(archive, 0) : NULL;
    json_t *ops = json_array(), *part;
    size_t i;

    json_array_foreach (old, i, part)
        drop_part(archive, ops,
                  json_string_value(json_object_get(part, "part")));
    json_t *op = keystore_add_op(ops, key, upload->append ? KVS_APPEND : 0,
                                 treeobj_from_bytes(line, strlen(line)));
    if (!upload->append && !archive->overwrite)
        json_object_set_new(op, "exclusive", json_true());
    return commit(archive, ops, NULL, err);
}

static bool send_part(struct upload *upload, char *const *paths)
{
    struct archiver archiver = archiver_start(&upload->archive, "-c", paths);
    struct error err;

    catch_signals(archiver.pid);
    if (send_chunks(upload, archiver.fd, &err) < 0)
        archiver_abort(&archiver);
    else if (!archiver_finish(&archiver))
        return false;
    else if (publish(upload, &err) == 0)
        return true;
    complain("%s", err.text);
    return false;
}

/* Unlike other sizes, flux-core's may have a fraction. */
static size_t read_size(const struct cli *cli)
{
    char *unit;
    double size = strtod(cli->value, &unit);
    AUTO(free) char *one = xasprintf("1%s", unit);
    int64_t scale;

    if (unit == cli->value || !isfinite(size) || size < 0 ||
        text_to_size(one, &scale, NULL) < 0)
        die("--%s: '%s' is not a size", cli->flag->name, cli->value);
    size *= (double)scale;
    return size == 0 ? CHUNK_MAX : (size_t)MAX(CHUNK_MIN, MIN(size, CHUNK_MAX));
}

static int run_create(struct cli *cli)
{
    struct upload upload = {archive_default(cli), .chunk_size = CHUNK_DEFAULT};
    struct archive *archive = &upload.archive;
    unsigned long long random;
    struct error err;

    for (int key; (key = archive_next(archive));) {
        upload.append |= key == APPEND;
        if (key == CHUNK_SIZE)
            upload.chunk_size = read_size(cli);
    }
    cli_expect(cli, 1, -1);
    if (upload.append && archive->overwrite)
        die("--append cannot go with --overwrite");
    AUTO(json) json_t *parts = archive_parts(archive, 0);
    if (parts && !upload.append && !archive->overwrite)
        die("the archive '%s' exists (use --append or --overwrite)",
            archive->name);
    if (getentropy(&random, sizeof(random)) < 0)
        die("cannot get random bytes: %m");
    snprintf(upload.part, sizeof(upload.part), "%016llx", random);
    if (send_part(&upload, cli->argv))
        return 0;

    json_t *ops = json_array();
    drop_part(archive, ops, upload.part);
    commit(archive, ops, NULL, &err); /* the first failure has been told */
    return EXIT_FAILURE;
}

static const struct flag create_flags[] = {
    {APPEND, "append", NULL, "Add to the archive, if it exists"},
    {CHUNK_SIZE, "chunksize", "SIZE", "Send pieces of this size, not 1M"},
    {THRESHOLD, "small-file-threshold", "SIZE", "No effect"},
    {PRESERVE, "preserve", NULL, "No effect: a statedir keeps archives"},
    {MMAP, "mmap", NULL, "No effect: the files are copied"},
    {0}};

const struct command archive_create_command = {
    "create",
    "PATH...",
    "Store files and folders",
    {archive_name_flags, archive_file_flags, create_flags},
    .run = run_create};

static int run_remove(struct cli *cli)
{
    struct archive archive = archive_default(cli);
    bool force = false;
    struct error err;

    while (archive_next(&archive))
        force = true;
    cli_expect(cli, 0, 0);
    AUTO(json) json_t *parts = force ? NULL : archive_parts(&archive, 0);
    if (!force && !parts)
        die("there is no archive '%s'", archive.name);

    AUTO(free) char *key = archive_key(&archive, "%s", "");
    AUTO(free) char *chunks = archive_key(&archive, "_blobs");
    json_t *ops = json_array();
    keystore_add_op(ops, key, 0, NULL);
    keystore_add_op(ops, chunks, 0, NULL);
    check(commit(&archive, ops, NULL, &err), &err);
    return 0;
}

static const struct flag remove_flags[] = {
    {'f', "force", NULL, "Succeed if there is no such archive"}, {0}};

const struct command archive_remove_command = {
    "remove",
    "",
    "Remove an archive",
    {archive_name_flags, remove_flags},
    .run = run_remove};
