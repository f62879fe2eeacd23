/* names.c - PMIx's publish, lookup and unpublish, on the instance's names.
 *
 * A string is published as it is, so that PMI can look it up too.  Any other
 * value is {"packed": BASE64}, in libpmix's own form. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "shell/plugins/pmix/server.h"

struct caller {
    pmix_op_cbfunc_t done; /* it has one of the two callbacks */
    pmix_lookup_cbfunc_t found;
    void *arg;
};

static json_t *encode_value(const pmix_value_t *value)
{
    const char *text = value->type == PMIX_STRING ? value->data.string : NULL;
    pmix_data_buffer_t packed = {0};

    if (text && text_is_utf8(text, strlen(text)))
        return json_string(text);
    libpmix.Data_pack(NULL, &packed, (void *)value, 1, PMIX_VALUE);
    AUTO(free) char *base64 =
        text_to_base64(packed.base_ptr, packed.bytes_used);
    free(packed.base_ptr);
    return xpack("{s:s}", "packed", base64);
}

static void decode_value(pmix_value_t *value, const json_t *json)
{
    const json_t *base64 = json_object_get(json, "packed");
    AUTO(blob) struct blob *bytes =
        text_from_base64(json_string_value(base64), json_string_length(base64));

    if (json_is_string(json))
        libpmix.Value_load(value, json_string_value(json), PMIX_STRING);
    else if (bytes)
        libpmix.Data_unpack(
            NULL,
            &(pmix_data_buffer_t){bytes->data, bytes->data + bytes->size,
                                  bytes->data, bytes->size, bytes->size},
            value, &(int32_t){1}, PMIX_VALUE);
}

static void report_found(const struct caller *caller, json_t *found)
{
    AUTO(free) pmix_pdata_t *data =
        xcalloc(json_object_size(found), sizeof(*data));
    size_t count = 0;
    const char *name;
    json_t *entry;

    json_object_foreach (found, name, entry) {
        pmix_pdata_t *datum = &data[count++];
        snprintf(datum->key, sizeof(datum->key), "%s", name);
        snprintf(datum->proc.nspace, sizeof(datum->proc.nspace), "%s",
                 json_string_value(json_object_get(entry, "world")));
        datum->proc.rank = json_integer_value(json_object_get(entry, "task"));
        decode_value(&datum->value, json_object_get(entry, "value"));
    }
    caller->found(PMIX_SUCCESS, data, count, caller->arg);
    while (count > 0)
        libpmix.Value_destruct(&data[--count].value);
}

static void on_response(void *context, struct msg *response)
{
    const struct caller *caller = context;
    pmix_status_t status = library_status((int)response->errnum);

    if (caller->done)
        caller->done(status, caller->arg);
    else if (status != PMIX_SUCCESS)
        caller->found(status, NULL, 0, caller->arg);
    else
        report_found(caller, msg_json(response));
}

/* Takes json. */
static pmix_status_t call(const pmix_proc_t *proc, const char *topic,
                          json_t *json, struct caller caller)
{
    TAKE_TURN;
    world_call(server.world,
               world_request(server.world, (int)proc->rank, topic, json),
               on_response, &caller, sizeof(caller));
    return PMIX_SUCCESS;
}

static json_t *list_keys(char *const *keys)
{
    json_t *list = json_array();

    for (; keys && *keys; keys++)
        json_array_append_new(list, json_text(*keys));
    return list;
}

/* The data and the directives come in one array; PMIx reserves "pmix". */
pmix_status_t upcall_publish(const pmix_proc_t *proc, const pmix_info_t *info,
                             size_t count, pmix_op_cbfunc_t callback, void *arg)
{
    int persistence =
        info_number(info, count, PMIX_PERSISTENCE, PMIX_PERSIST_APP);
    json_t *names = json_object();

    for (size_t i = 0; i < count; i++) {
        AUTO(free) char *name = text_to_utf8(info[i].key);
        if (!text_after(name, "pmix."))
            json_object_set_new(names, name, encode_value(&info[i].value));
    }
    return call(proc, "rendezvous.publish",
                xpack("{s:o s:b s:b}", "names", names, "once",
                      persistence == PMIX_PERSIST_FIRST_READ, "lasting",
                      persistence == PMIX_PERSIST_INDEF),
                (struct caller){.done = callback, .arg = arg});
}

/* PMIX_WAIT is how many must exist, where 0 is all; or it is a flag. */
pmix_status_t upcall_lookup(const pmix_proc_t *proc, char **keys,
                            const pmix_info_t *info, size_t count,
                            pmix_lookup_cbfunc_t callback, void *arg)
{
    const pmix_value_t *given = info_find(info, count, PMIX_WAIT);
    bool flag = !given || given->type == PMIX_BOOL || given->type == PMIX_UNDEF;
    int wait = info_number(info, count, PMIX_WAIT, 0);

    if (flag ? wait : !wait)
        wait = INT32_MAX;
    return call(proc, "rendezvous.lookup",
                xpack("{s:o s:i s:i}", "names", list_keys(keys), "wait", wait,
                      "timeout", info_number(info, count, PMIX_TIMEOUT, 0)),
                (struct caller){.found = callback, .arg = arg});
}

pmix_status_t upcall_unpublish(const pmix_proc_t *proc, char **keys,
                               const pmix_info_t *info, size_t count,
                               pmix_op_cbfunc_t callback, void *arg)
{
    return call(proc, "rendezvous.unpublish",
                xpack("{s:o}", "names", list_keys(keys)),
                (struct caller){.done = callback, .arg = arg});
}
