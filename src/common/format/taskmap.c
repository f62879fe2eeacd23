#include "common/format/taskmap.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

struct block {
    int node, nnodes, per_node, repeat;
};

void taskmap_clear(struct taskmap *map)
{
    free(map->runs);
    *map = (struct taskmap){0};
}

void taskmap_append(struct taskmap *map, int node, int count)
{
    if (count == 0)
        return;
    if (map->size == 0 || map->runs[map->size - 1].node != node) {
        map->runs = xgrow(map->runs, map->size, sizeof(*map->runs));
        map->runs[map->size++] = (struct taskmap_run){node, map->ntasks};
    }
    map->runs[map->size - 1].count += count;
    map->ntasks += count;
    map->nnodes = MAX(map->nnodes, node + 1);
}

static int compare_task(const void *key, const void *element)
{
    const struct taskmap_run *run = element;
    int offset = *(const int *)key - run->first;

    return offset < 0 ? -1 : offset >= run->count;
}

int taskmap_find_node(const struct taskmap *map, int task)
{
    const struct taskmap_run *run =
        bsearch(&task, map->runs, map->size, sizeof(*run), compare_task);
    return run->node;
}

void taskmap_get_tasks(const struct taskmap *map, int node, struct idset *tasks)
{
    for (size_t i = 0; i < map->size; i++) {
        const struct taskmap_run *run = &map->runs[i];
        if (run->node == node)
            idset_add_range(tasks, run->first, run->first + run->count - 1);
    }
}

/* The block that starts at this run, with no repeats. */
static struct block block_at(const struct taskmap *map, size_t index)
{
    struct block block = {map->runs[index].node, 0, map->runs[index].count, 1};

    for (; index < map->size && map->runs[index].count == block.per_node &&
           map->runs[index].node == block.node + block.nnodes;
         index++)
        block.nnodes++;
    return block;
}

json_t *taskmap_encode(const struct taskmap *map)
{
    json_t *blocks = json_array();

    for (size_t i = 0; i < map->size;) {
        struct block block = block_at(map, i);
        while ((i += block.nnodes) < map->size) {
            struct block next = block_at(map, i);
            if (next.node != block.node || next.nnodes != block.nnodes ||
                next.per_node != block.per_node)
                break;
            block.repeat++;
        }
        json_array_append_new(blocks, xpack("[iiii]", block.node, block.nnodes,
                                            block.per_node, block.repeat));
    }
    return blocks;
}

char *taskmap_encode_pmi(const struct taskmap *map)
{
    struct buffer text = {0};

    for (size_t i = 0; i < map->size;) {
        struct block block = block_at(map, i);
        buffer_printf(&text, "%s,(%d,%d,%d)", i ? "" : "(vector", block.node,
                      block.nnodes, block.per_node);
        if ((i += block.nnodes) == map->size)
            buffer_printf(&text, ")");
    }
    return buffer_finish(&text);
}

static int append_block(struct taskmap *map, json_t *json, bool has_repeat,
                        struct error *err)
{
    json_int_t node, nnodes, per_node, repeat = 1;

    if (json_take_apart(json, "task map", err,
                        has_repeat ? "[IIII!]" : "[III!]", &node, &nnodes,
                        &per_node, &repeat) < 0)
        return -1;
    if (node < 0 || nnodes < 1 || per_node < 1 || repeat < 1)
        return fail(err, "malformed task map: a block has a negative node, "
                         "or a count below 1");
    if ((double)node + (double)nnodes > TASKMAP_MAX ||
        (double)nnodes * (double)per_node * (double)repeat >
            TASKMAP_MAX - map->ntasks)
        return fail(err, "the task map is too large (the limit is %d tasks)",
                    TASKMAP_MAX);
    for (json_int_t i = 0; i < nnodes * repeat; i++)
        taskmap_append(map, (int)(node + i % nnodes), (int)per_node);
    return 0;
}

static int decode_json(struct taskmap *map, const char *text, bool has_repeat,
                       struct error *err)
{
    json_error_t why;
    AUTO(json) json_t *json = json_loads(text, 0, &why);
    json_t *blocks = json, *block;
    json_int_t version = 1;
    size_t index;

    if (!json)
        return fail(err, "malformed task map: %s", why.text);
    if (json_is_object(json) &&
        json_take_apart(json, "task map", err, "{s:I s:o}", "version", &version,
                        "map", &blocks) < 0)
        return -1;
    if (version != 1 || !json_is_array(blocks))
        return fail(err, "malformed task map: it must be a version 1 array");
    json_array_foreach (blocks, index, block)
        if (append_block(map, block, has_repeat, err) < 0)
            return -1;
    return 0;
}

/* With square brackets for round ones, the PMI form is JSON. */
static int decode_pmi(struct taskmap *map, const char *blocks,
                      struct error *err)
{
    AUTO(free) char *text = xasprintf("[%s", blocks);

    for (char *c = text; (c = strpbrk(c, "()")); c++)
        *c = *c == '(' ? '[' : ']';
    return decode_json(map, text, false, err);
}

struct placed_range {
    struct idset_range tasks;
    int node;
};

static int compare_first_tasks(const void *a, const void *b)
{
    return ((const struct placed_range *)a)->tasks.first -
           ((const struct placed_range *)b)->tasks.first;
}

static int decode_raw(struct taskmap *map, const char *text, struct error *err)
{
    AUTO(free) char *copy = xstrdup(text);
    AUTO(free) struct placed_range *ranges = xgrow(NULL, 0, sizeof(*ranges));
    size_t count = 0;
    char *rest = copy;

    for (int node = 0; rest; node++) {
        AUTO(idset) struct idset tasks = {0};
        if (idset_decode(&tasks, strsep(&rest, ";"), err) < 0)
            return -1;
        for (size_t i = 0; i < tasks.size; i++) {
            ranges = xgrow(ranges, count, sizeof(*ranges));
            ranges[count++] = (struct placed_range){tasks.ranges[i], node};
        }
    }
    qsort(ranges, count, sizeof(*ranges), compare_first_tasks);
    for (size_t i = 0; i < count; i++) {
        struct idset_range tasks = ranges[i].tasks;
        if (tasks.first != map->ntasks)
            return fail(err, "malformed task map: task %d is not on one node",
                        MIN(tasks.first, map->ntasks));
        if (tasks.last >= TASKMAP_MAX)
            return fail(err,
                        "the task map is too large (the limit is %d tasks)",
                        TASKMAP_MAX);
        taskmap_append(map, ranges[i].node, tasks.last - tasks.first + 1);
    }
    return 0;
}

int taskmap_decode(struct taskmap *map, const char *text, struct error *err)
{
    const char *blocks = text_after(text, "(vector,");

    if (blocks)
        return decode_pmi(map, blocks, err);
    if (*text == '[' || *text == '{')
        return decode_json(map, text, true, err);
    return decode_raw(map, text, err);
}
