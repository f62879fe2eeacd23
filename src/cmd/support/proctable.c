#include "cmd/support/proctable.h"

#include "common/base/alloc.h"

void proctable_clear(struct proctable *table)
{
    free(table->tasks);
    json_decref(table->answers);
    *table = (struct proctable){0};
}

struct msg *proctable_request(json_int_t id)
{
    return msg_request(0, "job-info.survey",
                       xpack("{s:I s:s}", "id", id, "question", "proctable"));
}

static int add_shell(struct proctable *table, json_t *answer, struct error *err)
{
    MPIR_PROCDESC process;
    int step, ntasks, held, rank;
    json_t *tasks, *task;
    size_t index;

    if (json_take_apart(answer, "answer", err, "{s:i s:s s:i s:b s:o}", "step",
                        &step, "host", &process.host_name, "ntasks", &ntasks,
                        "held", &held, "tasks", &tasks) < 0)
        return -1;
    if (step > 0) /* spawned tasks have ranks of their own */
        return 0;
    table->held = table->held || held;
    while (table->size < ntasks) {
        table->tasks = xgrow(table->tasks, table->size, sizeof(*table->tasks));
        table->tasks[table->size++] = (MPIR_PROCDESC){"", ""};
    }
    json_array_foreach (tasks, index, task) {
        if (json_take_apart(task, "task", err, "{s:i s:i s:s}", "rank", &rank,
                            "pid", &process.pid, "executable",
                            &process.executable_name) < 0)
            return -1;
        if (rank < 0 || rank >= table->size)
            return fail(err, "the job has no task %d", rank);
        table->tasks[rank] = process;
    }
    return 0;
}

int proctable_decode(struct proctable *table, struct msg *response,
                     struct error *err)
{
    json_t *answer;
    size_t index;

    if (msg_unpack(response, err, "{s:O}", "answers", &table->answers) < 0)
        return -1;
    json_array_foreach (table->answers, index, answer)
        if (add_shell(table, answer, err) < 0)
            return -1;
    return table->size > 0 ? 0 : fail(err, "the job's tasks have all exited");
}
