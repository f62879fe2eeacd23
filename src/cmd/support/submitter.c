#include "cmd/support/submitter.h"

#include "cmd/support/await.h"
#include "cmd/support/logs.h"
#include "cmd/support/progress.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/jobid.h"

/* How many requests go out before we read the answers.  One that carries files
 * may be large, and counts as many. */
enum { BATCH = 256, WEIGHT_OF_FILES = 32 };

const struct flag submitter_flags[] = {
    {FLAG_CC, "cc", "IDSET",
     "Submit a copy for each number, which replaces {cc}"},
    {FLAG_BCC, "bcc", "IDSET", "The same, without setting FLUX_JOB_CC"},
    {FLAG_WAIT, "wait", NULL, "Wait, and exit with the jobs' worst status"},
    {FLAG_WATCH, "watch", NULL, "The same, and show their output"},
    {FLAG_LOG, "log", "FILE", "Write what this command prints there"},
    {FLAG_LOG_STDERR, "log-stderr", "FILE", "Write its standard error apart"},
    {FLAG_PROGRESS, "progress", NULL,
     "Show the counts, the rate and the time left"},
    {FLAG_JPS, "jps"},
    {0},
};

/* A request to the broker that has not been reported on. */
struct parcel {
    struct idset copies; /* empty for a lone job */
    struct logs logs;    /* with "{cc}" still in them */
    char *name;          /* what a refusal starts with */
    struct msg *response;
};

/* Consecutive jobs that have the same logs. */
struct group {
    struct logs logs;
    json_t *ids;
};

struct submitter {
    struct cli *cli;
    const struct request *request;
    const char *event; /* to wait for; may be NULL */
    struct progress progress;
    int exit_code;

    struct logs checked; /* the latest */
    size_t logs_created;
    json_t *keys; /* of the requests that have been checked, as a set */
    struct parcel batch[BATCH];
    size_t sent, weight;
    struct group *groups;
    size_t ngroups;
};

static bool has(const struct submitter *submitter, int key)
{
    return request_value(submitter->request, key) != NULL;
}

static void set_up_progress(struct submitter *submitter)
{
    if (!has(submitter, FLAG_PROGRESS) || has(submitter, FLAG_DRY_RUN))
        return;
    if (!isatty(STDERR_FILENO) || has(submitter, FLAG_LOG) ||
        has(submitter, FLAG_LOG_STDERR)) {
        complain("standard error is not a terminal, so --progress is ignored");
        return;
    }
    submitter->progress = (struct progress){
        .verb = submitter->event ? "done" : "submitted",
        .at_end_only = has(submitter, FLAG_WATCH) && isatty(STDOUT_FILENO),
        .start = clock_steady(),
    };
}

struct submitter *submitter_create(struct cli *cli,
                                   const struct request *request)
{
    struct submitter *submitter = xmalloc(sizeof(*submitter));

    *submitter = (struct submitter){cli, request, .keys = json_object()};
    submitter->event = has(submitter, FLAG_WAIT) || has(submitter, FLAG_WATCH)
                           ? "clean"
                           : request_value(request, FLAG_WAIT_EVENT);
    set_up_progress(submitter);
    return submitter;
}

/* Checking */

static struct logs logs_of(const struct request *request, int cc)
{
    return logs_for_cc(request_value(request, FLAG_LOG),
                       request_value(request, FLAG_LOG_STDERR), cc);
}

static void check_copy(struct submitter *submitter,
                       const struct request *request, int cc)
{
    AUTO(logs) struct logs logs = logs_of(request, cc);

    request_refuse_input_ranks(request, cc);
    request_check_cwd(request, cc, submitter->cli);
    submitter->progress.total++;
    if (has(submitter, FLAG_DRY_RUN) || logs_equal(&logs, &submitter->checked))
        return;
    logs_create(&logs);
    submitter->logs_created++;
    logs_clear(&submitter->checked);
    submitter->checked = (struct logs){STEAL(logs.out), STEAL(logs.error)};
}

/* The broker would take the second for a repeat of the first. */
static void check_key(struct submitter *submitter,
                      const struct request *request, const struct idset *copies)
{
    const char *key = request_value(request, FLAG_KEY);

    if (!key)
        return;
    AUTO(free) char *numbers = idset_encode(copies);
    AUTO(free) char *entry = xasprintf("%s %s", numbers, key);
    if (json_object_get(submitter->keys, entry))
        die("--key: two jobs would have the key '%s' (put {} or {seq} in it)",
            key);
    json_object_set_new_nocheck(submitter->keys, entry, json_true());
}

void submitter_check(struct submitter *submitter, const struct request *request,
                     const char *name)
{
    AUTO(idset) struct idset copies = {0};
    AUTO(order) struct order order = {0};

    copies_read(&copies, request, name);
    check_key(submitter, request, &copies);
    bool shared = copies_share_order(&order, request, &copies, name);
    int cc = copies_first(&copies);
    do {
        AUTO(order) struct order own = {0};
        if (!shared)
            copies_make_order(&own, request, cc, name);
        check_copy(submitter, request, cc);
    } while ((cc = idset_next(&copies, cc)) != IDSET_NONE);
}

/* Sending */

/* Has our streams go to this copy's logs, and returns its group's ids. */
static json_t *enter_group(struct submitter *submitter,
                           const struct parcel *parcel, int cc)
{
    AUTO(logs) struct logs logs =
        logs_for_cc(parcel->logs.out, parcel->logs.error, cc);
    size_t count = submitter->ngroups;

    if (count == 0 || !logs_equal(&logs, &submitter->groups[count - 1].logs)) {
        logs_use(&logs);
        submitter->groups =
            xgrow(submitter->groups, count, sizeof(struct group));
        submitter->groups[submitter->ngroups++] =
            (struct group){{STEAL(logs.out), STEAL(logs.error)}, json_array()};
    }
    return submitter->groups[submitter->ngroups - 1].ids;
}

/* A refusal does not stop the other parcels. */
static void report(struct submitter *submitter, const struct parcel *parcel)
{
    int cc = copies_first(&parcel->copies);
    struct error err;
    json_t *ids, *id;
    size_t index;

    if (msg_unpack(parcel->response, &err, "{s:o}", "ids", &ids) < 0) {
        enter_group(submitter, parcel, cc);
        progress_erase(&submitter->progress);
        complain("%s%s", parcel->name, err.text);
        submitter->exit_code = EXIT_FAILURE;
        submitter->progress.total -=
            cc == IDSET_NONE ? 1 : idset_count(&parcel->copies);
        return;
    }
    json_array_foreach (ids, index, id) {
        json_array_append(enter_group(submitter, parcel, cc), id);
        if (!has(submitter, FLAG_QUIET)) {
            progress_erase(&submitter->progress);
            puts(JOBID(json_integer_value(id)));
        }
        cc = idset_next(&parcel->copies, cc);
    }
    submitter->progress.done += submitter->event ? 0 : json_array_size(ids);
}

/* Reports in the order of sending, even if the broker is lost halfway. */
static void flush(struct submitter *submitter)
{
    struct error err;
    int result = client_run(cli_client(submitter->cli), &err);

    for (size_t i = 0; i < submitter->sent; i++) {
        struct parcel *parcel = &submitter->batch[i];
        if (parcel->response)
            report(submitter, parcel);
        idset_clear(&parcel->copies);
        logs_clear(&parcel->logs);
        free(parcel->name);
        msg_unref(parcel->response);
    }
    submitter->sent = submitter->weight = 0;
    if (fflush(stdout) != 0)
        die("cannot write to standard output: %m");
    check(result, &err);
    progress_advance(&submitter->progress, 0, false);
}

static void on_response(void *arg, struct msg *response)
{
    ((struct parcel *)arg)->response = msg_ref(response);
}

static void print_copies(const struct order *order, const struct idset *copies)
{
    int cc = copies_first(copies);

    do
        order_print(order, cc);
    while ((cc = idset_next(copies, cc)) != IDSET_NONE);
}

static void post(struct submitter *submitter, const struct request *request,
                 const struct order *order, const struct idset *copies,
                 const char *name)
{
    if (has(submitter, FLAG_DRY_RUN)) {
        print_copies(order, copies);
        return;
    }
    AUTO(free) char *numbers =
        idset_empty(copies) ? NULL : idset_encode(copies);
    struct parcel *parcel = &submitter->batch[submitter->sent++];
    /* Jobs with different logs are watched in turn, so none may wait for us. */
    bool watch = has(submitter, FLAG_WATCH) && submitter->logs_created <= 1;

    *parcel = (struct parcel){.logs = logs_of(request, JOBSPEC_NO_CC),
                              .name = xstrdup(name)};
    idset_assign(&parcel->copies, copies);
    client_send(cli_client(submitter->cli),
                order_message(order, numbers, watch), on_response, parcel);
    submitter->weight += has(submitter, FLAG_ADD_FILE) ? WEIGHT_OF_FILES : 1;
    if (submitter->weight >= BATCH)
        flush(submitter);
}

void submitter_send(struct submitter *submitter, const struct request *request,
                    const char *name)
{
    AUTO(idset) struct idset copies = {0};
    AUTO(order) struct order order = {0};
    AUTO(free) char *lead = name ? xasprintf("%s: ", name) : xstrdup("");

    copies_read(&copies, request, name);
    if (copies_share_order(&order, request, &copies, name)) {
        post(submitter, request, &order, &copies, lead);
        return;
    }
    IDSET_FOREACH (cc, &copies) {
        AUTO(order) struct order own = {0};
        AUTO(idset) struct idset one = {0};
        AUTO(free) char *own_lead = xasprintf("%scopy %d: ", lead, cc);
        idset_add(&one, cc);
        copies_make_order(&own, request, cc, name);
        post(submitter, request, &own, &one, own_lead);
    }
}

/* Waiting */

static void on_judged(void *progress, int code)
{
    progress_advance(progress, 1, code != 0);
}

static int await_group(struct submitter *submitter, const struct group *group)
{
    struct printer printer = {.label_rank = has(submitter, 'l'),
                              .label_job = true};
    struct await_options options = {
        .event = submitter->event,
        .printer = has(submitter, FLAG_WATCH) ? &printer : NULL,
        .name_exceptions = true,
        .name_codes = has(submitter, 'v'),
        .exception_code = -1,
        .on_judged = on_judged,
        .arg = &submitter->progress,
    };

    logs_use(&group->logs);
    progress_keep_ticking(&submitter->progress,
                          client_loop(cli_client(submitter->cli)));
    return await_jobs(submitter->cli, group->ids, &options);
}

int submitter_finish(struct submitter *submitter)
{
    int worst = 0;

    if (submitter->sent > 0)
        flush(submitter);
    for (size_t i = 0; i < submitter->ngroups; i++) {
        struct group *group = &submitter->groups[i];
        int code = submitter->event ? await_group(submitter, group) : 0;
        worst = code > worst ? code : worst;
        logs_clear(&group->logs);
        json_decref(group->ids);
    }
    progress_finish(&submitter->progress);
    worst = worst ? worst : submitter->exit_code;
    logs_clear(&submitter->checked);
    json_decref(submitter->keys);
    free(submitter->groups);
    free(submitter);
    return worst;
}
