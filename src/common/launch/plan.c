#include "common/launch/plan.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

void launch_plan_clear(struct launch_plan *plan)
{
    strv_clear(&plan->hosts);
    strv_clear(&plan->ssh);
    strv_clear(&plan->program);
    strv_clear(&plan->arguments);
    strv_clear(&plan->variables);
    free(plan->cwd);
    *plan = (struct launch_plan){0};
}

/* In base64, since JSON holds only UTF-8. */
static json_t *encode_bytes(const char *bytes)
{
    AUTO(free) char *text = text_to_base64(bytes, strlen(bytes));
    return json_string(text);
}

static json_t *encode_list(const struct strv *list)
{
    json_t *array = json_array();

    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, encode_bytes(list->items[i]));
    return array;
}

json_t *launch_plan_encode(const struct launch_plan *plan)
{
    AUTO(free) char *hosts =
        hostlist_encode(plan->hosts.items, plan->hosts.count);

    return xpack(
        "{s:s s:o s:o s:o s:o s:o s:i s:b s:b}", "hosts", hosts, "ssh",
        encode_list(&plan->ssh), "program", encode_list(&plan->program),
        "arguments", encode_list(&plan->arguments), "variables",
        encode_list(&plan->variables), "cwd", encode_bytes(plan->cwd), "fanout",
        plan->fanout, "flat", plan->flat, "verbose", plan->verbose);
}

static char *decode_bytes(json_t *string)
{
    AUTO(blob) struct blob *bytes =
        json_is_string(string) ? text_from_base64(json_string_value(string),
                                                  json_string_length(string))
                               : NULL;
    return bytes ? xstrndup(blob_data(bytes), blob_size(bytes)) : NULL;
}

static bool decode_list(struct strv *list, json_t *plan, const char *key)
{
    json_t *array = json_object_get(plan, key), *each;
    size_t index;

    json_array_foreach (array, index, each) {
        char *item = decode_bytes(each);
        if (!item)
            return false;
        strv_take(list, item);
    }
    return json_is_array(array);
}

int launch_plan_decode(struct launch_plan *plan, json_t *json,
                       struct error *err)
{
    const char *hosts;
    int flat, verbose;

    if (json_take_apart(json, "the launch plan", err, "{s:s s:i s:b s:b}",
                        "hosts", &hosts, "fanout", &plan->fanout, "flat", &flat,
                        "verbose", &verbose) < 0 ||
        hostlist_decode(&plan->hosts, hosts, err) < 0)
        return -1;
    plan->flat = flat;
    plan->verbose = verbose;
    if (plan->fanout < 1 || !decode_list(&plan->ssh, json, "ssh") ||
        !decode_list(&plan->program, json, "program") ||
        !decode_list(&plan->arguments, json, "arguments") ||
        !decode_list(&plan->variables, json, "variables") ||
        !(plan->cwd = decode_bytes(json_object_get(json, "cwd"))))
        return fail(err, "the launch plan is malformed");
    return 0;
}

int launch_plan_parent(const struct launch_plan *plan, int rank)
{
    return rank > 0 ? (rank - 1) / plan->fanout : -1;
}

int launch_plan_starter(const struct launch_plan *plan, int rank)
{
    return plan->flat ? -1 : launch_plan_parent(plan, rank);
}

bool launch_plan_is_under(const struct launch_plan *plan, int rank, int top)
{
    while (rank > top)
        rank = launch_plan_parent(plan, rank);
    return rank == top;
}
