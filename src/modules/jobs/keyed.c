#include "modules/jobs/keyed.h"

#include <utlist.h>

#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

enum { KEY_MAX_BYTES = 1024 };

/* The requests with one key.  It is the first one's turn. */
struct key_line {
    char *key;
    struct keyed *waiting;
    UT_hash_handle hh;
};

struct keyed {
    struct jobs *jobs;
    struct key_line *line;
    struct digest digest;
    struct idset copies;
    json_t *found; /* ids, by the copy's number in decimal */
    struct call *call;
    keyed_fn *callback;
    void *arg;
    struct keyed *prev, *next;
};

/* This is a stored format.  It leaves out what a repeat may fairly change, such
 * as the environment, a relative begin time, or the queue. */
static struct digest digest_work(json_t *jobspec)
{
    json_t *system = json_path_get(jobspec, "attributes.system");
    AUTO(json) json_t *work =
        xpack("[O? O? O? O?]", json_object_get(jobspec, "tasks"),
              json_object_get(jobspec, "resources"),
              json_object_get(system, "cwd"), json_object_get(system, "files"));
    char *text = json_dumps(work, JSON_COMPACT | JSON_SORT_KEYS);
    struct digest digest = digest_of_text(text);

    free(text);
    return digest;
}

static struct key_line *get_line(struct jobs *jobs, const char *key)
{
    struct key_line *line;

    HASH_FIND_STR(jobs->key_lines, key, line);
    if (!line) {
        line = xcalloc(1, sizeof(*line));
        line->key = xstrdup(key);
        HASH_ADD_KEYPTR(hh, jobs->key_lines, line->key, strlen(key), line);
    }
    return line;
}

int keyed_create(struct jobs *jobs, json_t *jobspec, const struct idset *copies,
                 struct keyed **keyed, struct error *err)
{
    json_t *key = json_path_get(jobspec, "attributes.system.submit-key");
    size_t size = json_string_length(key);

    *keyed = NULL;
    if (!key)
        return 0;
    if (size == 0 || size > KEY_MAX_BYTES ||
        strlen(json_string_value(key)) != size)
        return fail(err, "a job's key must be text of 1 to %d bytes",
                    KEY_MAX_BYTES);
    *keyed = xmalloc(sizeof(**keyed));
    **keyed = (struct keyed){jobs, get_line(jobs, json_string_value(key)),
                             digest_work(jobspec), .found = json_object()};
    idset_assign(&(*keyed)->copies, copies);
    DL_APPEND((*keyed)->line->waiting, *keyed);
    return 0;
}

static bool is_wanted(const struct keyed *keyed, int cc)
{
    return cc == JOBSPEC_NO_CC ? idset_empty(&keyed->copies)
                               : idset_has(&keyed->copies, cc);
}

static int take_rows(struct keyed *keyed, struct msg *response,
                     struct error *err)
{
    json_t *rows, *row;
    size_t index;

    if (msg_unpack(response, err, "{s:o}", "rows", &rows) < 0)
        return -1;
    json_array_foreach (rows, index, row) {
        const char *digest;
        json_int_t id;
        int cc;

        if (json_take_apart(row, "key", err, "{s:i s:I s:s}", "cc", &cc, "job",
                            &id, "digest", &digest) < 0)
            return -1;
        if (!is_wanted(keyed, cc))
            continue;
        if (strcmp(digest, keyed->digest.hex) != 0)
            return fail_code(err, EEXIST,
                             "the key belongs to %s, which has another "
                             "command, size, directory or script (use a new "
                             "key, or purge that job)",
                             JOBID(id));
        AUTO(free) char *number = xasprintf("%d", cc);
        json_object_set_new(keyed->found, number, json_integer(id));
    }
    return 0;
}

static void on_rows(void *arg, struct msg *response)
{
    struct keyed *keyed = arg;
    struct error err;

    keyed->call = NULL;
    keyed->callback(keyed->arg,
                    take_rows(keyed, response, &err) < 0 ? &err : NULL);
}

static void ask_store(struct keyed *keyed)
{
    /* With no copies both are IDSET_NONE, which is JOBSPEC_NO_CC too. */
    int first = idset_next(&keyed->copies, IDSET_NONE), last = first;

    IDSET_FOREACH (cc, &keyed->copies)
        last = cc;
    keyed->call = module_call(
        keyed->jobs->module,
        store_query("key.get", xpack("[s i i]", keyed->line->key, first, last)),
        on_rows, keyed);
}

void keyed_look_up(struct keyed *keyed, keyed_fn *callback, void *arg)
{
    keyed->callback = callback;
    keyed->arg = arg;
    if (keyed == keyed->line->waiting)
        ask_store(keyed);
}

void keyed_destroy(struct keyed *keyed)
{
    if (!keyed)
        return;
    struct key_line *line = keyed->line;
    bool had_turn = keyed == line->waiting;

    call_cancel(keyed->call);
    DL_DELETE(line->waiting, keyed);
    if (!line->waiting) {
        HASH_DEL(keyed->jobs->key_lines, line);
        free(line->key);
        free(line);
    } else if (had_turn) {
        ask_store(line->waiting);
    }
    idset_clear(&keyed->copies);
    json_decref(keyed->found);
    free(keyed);
}

bool keyed_is_complete(const struct keyed *keyed)
{
    size_t count = json_object_size(keyed->found);
    return count > 0 && count >= (size_t)idset_count(&keyed->copies);
}

json_t *keyed_find(const struct keyed *keyed, int cc)
{
    if (!keyed)
        return NULL;
    AUTO(free) char *number = xasprintf("%d", cc);
    return json_object_get(keyed->found, number);
}

void keyed_add(struct keyed *keyed, const struct job *job)
{
    if (!keyed)
        return;
    struct msg *put =
        store_query("key.put", xpack("[I s i s]", job->id, keyed->line->key,
                                     job->cc, keyed->digest.hex));
    store_tell(keyed->jobs, keyed->jobs->durable ? put : store_keep(put));
}
