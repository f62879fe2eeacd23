/* Slurm counts tasks, and GPUs by the job, the node or the task.  Flux counts
 * equal slots.  An instance cares only for what each node gets in all, so GPUs
 * that do not divide among a node's tasks make them one large slot. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/jobspec.h"
#include "common/format/sbatch.h"

/* By key; 0 for one that was not given. */
struct counts {
    int of[SBATCH_KEY_COUNT];
};

/* A product that is too large is left for the jobspec's own check. */
static int times(int a, int b)
{
    return (int)MIN((int64_t)a * b, INT32_MAX);
}

static int divide_up(int a, int b)
{
    return (a - 1) / b + 1;
}

/* Adds "[TYPE:]COUNT", or in --gres "NAME[:TYPE][:COUNT]". */
static int add_gpus(struct sbatch *sbatch, enum sbatch_key key,
                    const char *item, int *total, struct error *err)
{
    AUTO(strv) struct strv parts = {0};
    size_t named = key == SBATCH_GRES;
    int count = 1;

    strv_split(&parts, item, ":");
    if (parts.count == 0)
        return fail(err, "'%s' is not a number of GPUs", item);
    if (named && !streq(parts.items[0], "gpu")) {
        if (strcasecmp(item, "none") != 0)
            sbatch_warn(sbatch, key, "has no effect for %s", parts.items[0]);
        return 0;
    }
    const char *last = parts.items[parts.count - 1];
    bool counted =
        !named || parts.count > 2 || !last[strspn(last, "0123456789")];
    if (counted && jobspec_decode_count(last, 0, &count, err) < 0)
        return -1;
    if (parts.count > named + counted)
        sbatch_warn(sbatch, key, "gets GPUs of any type, not only %s",
                    parts.items[named]);
    *total = MIN(*total + count, JOBSPEC_MAX_COUNT);
    return 0;
}

static int read_setting(struct sbatch *sbatch, enum sbatch_key key, int *count,
                        struct error *err)
{
    const char *value = sbatch->settings[key].value;
    AUTO(strv) struct strv items = {0};

    if (key == SBATCH_NODES && *value != '-') { /* MIN[-MAX] */
        AUTO(free) char *least = xstrndup(value, strcspn(value, "-"));
        return jobspec_decode_count(least, 1, count, err);
    }
    if (key < SBATCH_GPUS)
        return jobspec_decode_count(value, 1, count, err);
    strv_split(&items, value, ",");
    for (size_t i = 0; i < items.count; i++)
        if (add_gpus(sbatch, key, items.items[i], count, err) < 0)
            return -1;
    return 0;
}

static int read_counts(struct sbatch *sbatch, struct counts *counts,
                       struct error *err)
{
    for (enum sbatch_key key = SBATCH_NODES; key <= SBATCH_GRES; key++)
        if (sbatch->settings[key].option &&
            read_setting(sbatch, key, &counts->of[key], err) < 0)
            return sbatch_fail(sbatch, key, err, err->text);
    return 0;
}

static void complete_tasks(struct sbatch *sbatch, const struct counts *counts,
                           struct sbatch_size *size)
{
    const struct sbatch_size given = *size;
    int per_node = counts->of[SBATCH_TASKS_PER_NODE];

    size->nodes = given.nodes ?: counts->of[SBATCH_NODES];
    size->slots = given.slots ?: counts->of[SBATCH_TASKS];
    if (per_node && !size->nodes)
        size->nodes = divide_up(MAX(size->slots, 1), per_node);
    if (per_node && !size->slots)
        size->slots = times(size->nodes, per_node);
    /* Slurm's default is a task a node, but Flux's own -N takes whole nodes. */
    if (!size->slots && !given.nodes)
        size->slots = MAX(size->nodes, 1);
    if (!size->slots || size->slots >= size->nodes)
        return;
    if (!given.nodes && !given.slots)
        sbatch_warn(sbatch, SBATCH_NODES, "is cut to %d, the number of tasks",
                    size->slots);
    if (!given.nodes)
        size->nodes = size->slots;
    else if (!given.slots)
        size->slots = size->nodes;
}

static void complete_gpus(const struct counts *counts, struct sbatch_size *size)
{
    int per_node =
        MAX(counts->of[SBATCH_GPUS_PER_NODE], counts->of[SBATCH_GRES]);
    int total = counts->of[SBATCH_GPUS];

    size->gpus = counts->of[SBATCH_GPUS_PER_TASK];
    if (size->gpus || (!per_node && !total))
        return;
    if (!per_node && !size->nodes && total % size->slots == 0) {
        size->gpus = total / size->slots;
        return;
    }
    if (!size->nodes)
        size->nodes = per_node && total ? divide_up(total, per_node) : 1;
    if (size->slots)
        size->slots = MAX(size->slots, size->nodes);
    per_node = per_node ?: divide_up(total, size->nodes);
    int tasks = divide_up(MAX(size->slots, size->nodes), size->nodes);
    if (per_node % tasks == 0) {
        size->gpus = per_node / tasks;
        return;
    }
    size->gpus = per_node;
    size->slots = size->nodes;
    size->cores = times(MAX(size->cores, 1), tasks);
}

int sbatch_complete_size(struct sbatch *sbatch, struct sbatch_size *size,
                         struct error *err)
{
    struct counts counts = {0};

    if (read_counts(sbatch, &counts, err) < 0)
        return -1;
    complete_tasks(sbatch, &counts, size);
    size->cores = size->cores ?: counts.of[SBATCH_CPUS_PER_TASK];
    bool has_cores = size->cores > 0;
    if (size->gpus < 0)
        complete_gpus(&counts, size);
    if (!has_cores)
        size->cores =
            MAX(size->cores, times(counts.of[SBATCH_CPUS_PER_GPU], size->gpus));

    bool exclusive = sbatch->settings[SBATCH_EXCLUSIVE].option;
    if (!size->nodes && size->slots == 1 && (exclusive || size->exclusive))
        size->nodes = 1;
    if (exclusive && size->nodes)
        size->exclusive = true;
    else if (exclusive)
        sbatch_warn(sbatch, SBATCH_EXCLUSIVE,
                    "has no effect without --nodes or --ntasks-per-node");
    return 0;
}
