#include "common/format/apps.h"

#include "common/base/alloc.h"

void apps_clear(struct apps *apps)
{
    for (size_t i = 0; i < apps->count; i++)
        invocation_clear(&apps->items[i].invocation);
    free(apps->items);
    *apps = (struct apps){0};
}

struct app *apps_add(struct apps *apps, int count)
{
    apps->items = xgrow(apps->items, apps->count, sizeof(*apps->items));
    apps->items[apps->count] = (struct app){count};
    return &apps->items[apps->count++];
}

int64_t apps_count_tasks(const struct apps *apps)
{
    int64_t total = 0;

    for (size_t i = 0; i < apps->count; i++)
        total += apps->items[i].count;
    return total;
}

int apps_find(const struct apps *apps, int task)
{
    size_t index = 0;

    while (index + 1 < apps->count && (task -= apps->items[index].count) >= 0)
        index++;
    return (int)index;
}

json_t *apps_encode(const struct apps *apps)
{
    json_t *list = json_array();

    for (size_t i = 0; i < apps->count; i++) {
        struct invocation_json parts =
            invocation_encode(&apps->items[i].invocation);
        json_array_append_new(list, xpack("{s:i s:o s:o s:o* s:o*}", "count",
                                          apps->items[i].count, "command",
                                          parts.command, "environment",
                                          parts.environment, "cwd", parts.cwd,
                                          "raw", parts.raw));
    }
    return list;
}

int apps_decode(struct apps *apps, json_t *json, int ntasks, struct error *err)
{
    size_t index;
    json_t *item;

    json_array_foreach (json, index, item) {
        struct invocation_json parts = {0};
        int count;

        if (json_take_apart(item, "attributes.system.apps", err,
                            "{s:i s:o s?o s?o s?o}", "count", &count, "command",
                            &parts.command, "environment", &parts.environment,
                            "cwd", &parts.cwd, "raw", &parts.raw) < 0 ||
            invocation_decode(&apps_add(apps, count)->invocation, parts, err) <
                0)
            return -1;
        if (count < 1)
            return fail(err, "attributes.system.apps: a count is below 1");
    }
    if (json && apps_count_tasks(apps) != ntasks)
        return fail(err,
                    "attributes.system.apps: the counts must add up to the "
                    "job's %d tasks",
                    ntasks);
    return 0;
}
