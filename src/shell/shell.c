#include "shell/shell.h"

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"

char *node_job_dir(const struct node *node, struct exec_key key)
{
    char step[24] = "";

    if (key.step > 0)
        snprintf(step, sizeof(step), "-%lld", key.step);
    return xasprintf("%s/jobtmp-%d-%s%s", node->rundir, node->rank,
                     JOBID(key.id), step);
}

char *node_shm_dir(const struct node *node, struct exec_key key)
{
    if (!node->shm_prefix)
        return node_job_dir(node, key);
    return xasprintf("%s-%s-%lld", node->shm_prefix, JOBID(key.id), key.step);
}

static int place_tasks(struct shell *shell, struct error *err)
{
    AUTO(idset) struct idset ranks = {0};

    if (arrangement_make(&shell->arrangement, &shell->taskmap,
                         &shell->program->jobspec, &shell->rset, shell->R,
                         err) < 0)
        return -1;

    taskmap_get_tasks(&shell->taskmap, shell->index, &ranks);
    shell->tasks = xcalloc(idset_count(&ranks), sizeof(*shell->tasks));
    IDSET_FOREACH (rank, &ranks) {
        const struct apps *apps = &shell->program->apps;
        struct task *task = &shell->tasks[shell->ntasks];

        *task = (struct task){.rank = rank,
                              .local_id = shell->ntasks++,
                              .argv = shell->invocation.argv.items,
                              .shell = shell};
        if (apps->count > 0) {
            task->app = apps_find(apps, rank);
            task->argv = apps->items[task->app].invocation.argv.items;
            task->cwd = apps->items[task->app].invocation.cwd;
        }
    }
    return 0;
}

int shell_load(struct shell *shell, struct program *program, struct msg *start,
               struct error *err)
{
    const char *name;

    if (exec_unpack_key(start, &shell->key, err) < 0 ||
        msg_unpack(start, err, "{s:s s:O s:i}", "name", &name, "R", &shell->R,
                   "cc", &shell->cc) < 0 ||
        rset_decode(&shell->rset, shell->R, err) < 0 ||
        program_load(program, start->bulk, err) < 0)
        return -1;
    if (!(shell->here = rset_find(&shell->rset, shell->node->rank)))
        return fail(err, "rank %d is not one of the job's", shell->node->rank);
    shell->index = (int)(shell->here - shell->rset.nodes);
    shell->name = xstrdup(name);
    shell->spawned = json_object_get(program->jobspec.system, "spawn");

    /* Plugins change these, and the program may serve the next job too. */
    json_t *options = json_path_get(program->jobspec.system, "shell.options");
    shell->program = program;
    shell->options = options ? json_deep_copy(options) : json_object();
    strv_extend(&shell->invocation.argv, program->invocation.argv.items);
    const struct strv *vars = &program->invocation.env.vars;
    strv_borrow(&shell->invocation.env.vars, vars, vars->count);
    jobspec_apply_cc(&shell->invocation, shell->cc);
    shell->invocation.env.recording = true;

    const char *cwd = program->invocation.cwd;
    if (cwd && chdir(cwd) < 0)
        return fail(err, "cannot enter the working directory %s on %s: %m", cwd,
                    shell->here->host);
    return place_tasks(shell, err);
}

void shell_clear(struct shell *shell)
{
    invocation_clear(&shell->invocation);
    json_decref(shell->options);
    json_decref(shell->claimed);
    json_decref(shell->R);
    rset_clear(&shell->rset);
    taskmap_clear(&shell->taskmap);
    arrangement_clear(&shell->arrangement);
    for (int i = 0; i < shell->ntasks; i++)
        strv_clear(&shell->tasks[i].own_argv);
    free(shell->tasks);
    free(shell->name);
    strv_clear(&shell->litter);
}

void shell_send(struct shell *shell, struct msg *notice)
{
    if (shell->channel)
        channel_send(shell->channel, notice);
    msg_unref(notice);
}

/* Takes json and bulk. */
static void send_answer(struct shell *shell, struct msg *question, json_t *json,
                        struct blob *bulk)
{
    json_object_set(json, "ticket",
                    json_object_get(msg_json(question), "ticket"));
    shell_send(shell,
               msg_with_bulk(msg_notice(shell->node->rank, "exec.answer", json),
                             bulk));
}

void shell_answer_bulk(struct shell *shell, struct msg *question, json_t *json,
                       struct blob *bulk)
{
    send_answer(shell, question, xpack("{s:o}", "answer", json), bulk);
}

void shell_answer(struct shell *shell, struct msg *question, json_t *json)
{
    shell_answer_bulk(shell, question, json, NULL);
}

void shell_refuse(struct shell *shell, struct msg *question,
                  const struct error *why)
{
    send_answer(
        shell, question,
        xpack("{s:i s:o}", "errnum", why->code, "error", json_text(why->text)),
        NULL);
}

/* The warm shell must know before the file exists, so this does not wait for
 * the loop. */
void shell_remove_at_exit(struct shell *shell, const char *pattern)
{
    strv_add(&shell->litter, pattern);
    shell_send(shell, msg_with_bulk(
                          msg_notice(RANK_ANY, "shell.litter", json_object()),
                          blob_create(pattern, strlen(pattern))));
    if (shell->channel)
        channel_flush(shell->channel);
}

void shell_emit(struct shell *shell, struct output_record record)
{
    record.timestamp = clock_wall();
    struct blob *bytes = output_record_encode(&record);
    struct msg *notice =
        exec_notice(0, "job-exec.output", shell->key,
                    xpack("{s:i s:I}", "shell", shell->index, "offset",
                          (json_int_t)shell->output_sent));

    shell->output_sent += (int64_t)bytes->size;
    shell_send(shell, msg_with_bulk(notice, bytes));
}

void shell_log(struct shell *shell, int level, const char *format, ...)
{
    if (level == LOG_DEBUG && !shell_flag(shell, "verbose"))
        return;
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    if (shell->overhear)
        shell->overhear(shell, level, text);
    shell_emit(shell, (struct output_record){.stream = OUTPUT_LOG,
                                             .source = shell->index,
                                             .level = level,
                                             .data = text,
                                             .size = strnlen(text, 64 << 10)});
}

bool shell_speaks_for_job(const struct shell *shell)
{
    return shell->index == 0 && !shell->spawned && shell->key.attempt == 0;
}

static int compare_rank(const void *rank, const void *task)
{
    return *(const int *)rank - ((const struct task *)task)->rank;
}

struct task *shell_find_task(const struct shell *shell, int rank)
{
    return bsearch(&rank, shell->tasks, shell->ntasks, sizeof(*shell->tasks),
                   compare_rank);
}

char *shell_name_task(const struct shell *shell, int rank)
{
    return xasprintf("task %d on %s", rank, shell->here->host);
}

char *shell_option(const struct shell *shell, const char *name)
{
    const json_t *value = json_path_get(shell->options, name);
    return value ? json_to_plain(value) : NULL;
}

bool shell_flag(const struct shell *shell, const char *name)
{
    AUTO(free) char *value = shell_option(shell, name);
    return value && !streq(value, "0") && !streq(value, "false");
}
