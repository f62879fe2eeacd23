/* A batch job's options come from four places, of which the later wins: our
 * defaults, #SBATCH lines, "flux:" lines, and the command line. */
#include <pwd.h>
#include <sys/stat.h>

#include "cmd/support/added_file.h"
#include "cmd/support/await.h"
#include "cmd/support/script.h"
#include "cmd/support/site.h"
#include "cmd/support/subinstance.h"
#include "cmd/support/userfile.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "common/format/sbatch.h"

enum { FLAG_WRAP = FLAG_SUBINSTANCE_OWN };

struct batch {
    struct cli *cli;
    struct blob *text;  /* as the user wrote it, so without what --wrap adds */
    const char *source; /* for messages */
    const char *name;   /* of the job, by default */
    struct sbatch sbatch;
};

static void auto_batch(struct batch *batch)
{
    blob_unref(batch->text);
    sbatch_clear(&batch->sbatch);
}

static void read_text(struct batch *batch, bool wrap)
{
    const struct cli *cli = batch->cli;
    const char *path = cli->argc > 0 ? cli->argv[0] : "-";

    batch->name = streq(path, "-") ? "batch" : path;
    if (wrap && cli->argc > 0) {
        AUTO(free) char *line = strv_join_words(cli->argv);
        AUTO(free) char *text = xasprintf("%s\n", line);
        batch->source = "--wrap";
        batch->text = blob_create(text, strlen(text));
        return;
    }
    batch->source = userfile_name(path);
    batch->text = script_read(path);
    if (!wrap)
        script_check(batch->text, path);
}

/* For errors that start with a line's number. */
static void check_line(const struct batch *batch, int result,
                       const struct error *err)
{
    if (result < 0)
        die("%s:%s", batch->source, err->text);
}

static void read_directives(const struct batch *batch,
                            const struct directives *list,
                            struct request *request)
{
    for (size_t i = 0; i < list->count; i++) {
        AUTO(free) char *place =
            xasprintf("%s:%d", batch->source, list->items[i].line);
        request_read_words(request, batch->cli, &list->items[i].words, place);
    }
}

static void add(const struct batch *batch, struct request *request,
                const char *name, const char *value)
{
    request_add(request, cli_flag(batch->cli, name), value);
}

static void add_count(const struct batch *batch, struct request *request,
                      const char *name, int count)
{
    AUTO(free) char *text = xasprintf("%d", count);

    if (count > 0)
        add(batch, request, name, text);
}

static void complete_size(struct batch *batch, struct request *request)
{
    struct sizes given = {0};
    struct error err;

    check(request_sizes(request, JOBSPEC_NO_CC, &given, &err), &err);
    struct sbatch_size size = {given.nodes, given.ntasks, given.cores_per_task,
                               request_value(request, 'g') ? given.gpus_per_task
                                                           : -1,
                               given.exclusive};
    check_line(batch, sbatch_complete_size(&batch->sbatch, &size, &err), &err);
    add_count(batch, request, "nodes", size.nodes);
    add_count(batch, request, "nslots", size.slots);
    add_count(batch, request, "cores-per-slot", size.cores);
    add_count(batch, request, "gpus-per-slot", size.gpus);
    if (size.exclusive)
        add(batch, request, "exclusive", NULL);
}

static const char *user_name(void)
{
    const struct passwd *entry = getpwuid(getuid());
    return entry ? entry->pw_name : getenv("USER") ?: "user";
}

/* A script's partition is that of the cluster it was written for, and should
 * not keep it from an instance that has no queues to choose from. */
static bool has_no_queues(struct cli *cli, const struct request *own)
{
    AUTO(strv) struct strv names = {0};

    if (request_value(own, FLAG_DRY_RUN))
        return false;
    site_queue_names(cli, &names);
    return !*names.items[0];
}

/* Adds to request what Slurm's lines say and Flux's own options do not. */
static void add_sbatch(struct batch *batch, struct request *request,
                       struct request *own)
{
    AUTO(directives) struct directives options = {0};
    AUTO(request) struct request slurm = {0};
    struct error err;

    check_line(batch,
               sbatch_translate(&batch->sbatch, user_name(), &options, &err),
               &err);
    read_directives(batch, &options, &slurm);
    /* Slurm's defaults */
    add(batch, request, "job-name", basename(batch->name));
    add(batch, request, "input", "/dev/null");
    for (size_t i = 0; i < slurm.count; i++) {
        int key = slurm.given[i].flag->key;
        if (key != 'o' && request_value(own, key))
            continue;
        if (key == 'q' && has_no_queues(batch->cli, own))
            sbatch_warn(&batch->sbatch, SBATCH_PARTITION,
                        "has no effect, since this instance has no queues");
        else
            request_add_given(request, &slurm.given[i]);
    }
    complete_size(batch, own);
}

static void gather(struct batch *batch, const struct request *flags,
                   struct request *request)
{
    AUTO(directives) struct directives directives = {0};
    AUTO(request) struct request own = {0};
    const char *text = batch->text->data;
    struct error err;

    check_line(batch, directives_decode(&directives, text, &err), &err);
    check_line(batch, sbatch_decode(&batch->sbatch, text, &err), &err);
    read_directives(batch, &directives, &own);
    request_extend(&own, flags);

    request->time = flags->time;
    subinstance_begin(request, batch->cli);
    add(batch, request, "job-name", batch->name);
    add(batch, request, "output", "flux-{{id}}.out");
    add(batch, request, "setopt", "output.ordered");
    if (batch->sbatch.found)
        add_sbatch(batch, request, &own);
    request_extend(request, &own);
    for (size_t i = 0; i < batch->sbatch.warnings.count; i++)
        complain("%s:%s", batch->source, batch->sbatch.warnings.items[i]);
}

static int report(struct cli *cli, const struct request *request, json_int_t id)
{
    AUTO(json) json_t *ids = xpack("[I]", id);
    struct await_options options = {
        .event = request_value(request, FLAG_WAIT_EVENT),
        .name_exceptions = true,
        .name_codes = request_count(request, 'v') > 0,
        .exception_code = -1,
    };

    if (!request_value(request, FLAG_QUIET))
        puts(JOBID(id));
    if (!options.event)
        return 0;
    fflush(stdout);
    return await_jobs(cli, ids, &options);
}

static int run(struct cli *cli)
{
    AUTO(request) struct request flags = {0}, request = {0};
    AUTO(batch) struct batch batch = {cli};
    AUTO(order) struct order order = {0};
    AUTO(strv) struct strv program = {0};

    request_read(&flags, cli);
    bool wrap = request_value(&flags, FLAG_WRAP);
    read_text(&batch, wrap);
    gather(&batch, &flags, &request);

    AUTO(blob) struct blob *script =
        wrap ? script_wrap(batch.text) : blob_ref(batch.text);
    strv_add(&program, "{{tmpdir}}/script");
    strv_extend(&program, cli->argv + (cli->argc > 0));
    subinstance_order(&request, program.items, &order);
    subinstance_add_file(&order, "script", added_file_encode(script, S_IRWXU));
    if (request_value(&request, FLAG_DRY_RUN)) {
        order_print(&order, JOBSPEC_NO_CC);
        return 0;
    }
    subinstance_check(cli, &request);
    return report(cli, &request, order_submit(&order, cli, false));
}

static const struct flag batch_flags[] = {
    {FLAG_WRAP, "wrap", NULL, "Make a script of the operands or the input"},
    {0},
};

const struct command batch_command = {
    "batch",
    "[SCRIPT [ARGS...]]",
    "Queue a script, to run in an instance of its own",
    {subinstance_flags, batch_flags, draft_flags},
    .wraps = true,
    .run = run};
