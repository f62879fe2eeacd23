#include <sys/param.h>

#include "cmd/job/why.h"

/* What one shell says to the question "barrier". */
struct progress {
    json_int_t step, barrier; /* how many its foremost task has entered */
    const char *tasks, *behind;
};

static struct progress read_progress(json_t *answers, size_t index)
{
    struct progress progress;
    struct error err;

    check(json_take_apart(json_array_get(answers, index), "answer", &err,
                          "{s:I s:I s:s s:s}", "step", &progress.step,
                          "barrier", &progress.barrier, "tasks",
                          &progress.tasks, "behind", &progress.behind),
          &err);
    return progress;
}

/* Returns whether the tasks of the step are at a barrier. */
static bool explain_barrier(json_t *answers, json_int_t step)
{
    AUTO(idset) struct idset awaited = {0};
    json_int_t latest = 0;

    for (size_t i = 0; i < json_array_size(answers); i++)
        if (read_progress(answers, i).step == step)
            latest = MAX(latest, read_progress(answers, i).barrier);
    for (size_t i = 0; i < json_array_size(answers); i++) {
        struct progress shell = read_progress(answers, i);
        AUTO(idset) struct idset tasks = {0};
        idset_decode(&tasks,
                     shell.barrier < latest ? shell.tasks : shell.behind, NULL);
        if (shell.step == step)
            idset_unite(&awaited, &tasks);
    }
    if (idset_empty(&awaited))
        return false;
    AUTO(free) char *list = idset_encode(&awaited);
    printf("A PMI barrier is waiting for %stask%s %s.\n",
           step > 0 ? "spawned " : "", plural(idset_count(&awaited)), list);
    return true;
}

void why_barrier(struct cli *cli, json_int_t id)
{
    AUTO(idset) struct idset steps = {0};
    struct error err;
    bool any = false;
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(RANK_ANY, "job-info.survey",
                    xpack("{s:I s:s}", "id", id, "question", "barrier")),
        &err);

    if (!response && err.code == ESRCH)
        return;
    if (!response)
        die("%s", err.text);
    json_t *answers = json_object_get(msg_json(response), "answers");
    for (size_t i = 0; i < json_array_size(answers); i++)
        idset_add(&steps, (int)read_progress(answers, i).step);
    IDSET_FOREACH (step, &steps)
        any = explain_barrier(answers, step) || any;
    if (!any)
        puts("Its tasks are not waiting for each other in PMI.");
}
