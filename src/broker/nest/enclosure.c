#include "broker/nest/enclosure.h"

#include "broker/attrs.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/message/client.h"

static bool agrees(const struct broker *broker, const char *attr,
                   const char *variable)
{
    const char *value = getenv(variable);

    return value && streq(value, env_get(&broker->attrs, attr));
}

/* Over PMI-1 a job's shell has told us our level.  PMIx has no such key. */
static bool is_task(const struct broker *broker)
{
    return attrs_number(broker, "instance-level") > 0 ||
           (streq(env_get(&broker->attrs, "broker.boot-method"), "pmix") &&
            agrees(broker, "rank", "FLUX_TASK_RANK") &&
            agrees(broker, "size", "FLUX_JOB_SIZE"));
}

void enclosure_note(struct broker *broker)
{
    const char *id = getenv("FLUX_JOB_ID"), *uri = getenv("FLUX_URI"),
               *given = getenv("FLUX_JOB_ID_PATH");
    int level = 0;

    if (!id || !uri || !is_task(broker))
        return;
    AUTO(free) char *path =
        given && *given == '/' ? xstrdup(given) : xasprintf("/%s", id);
    env_set(&broker->attrs, "jobid", id);
    env_set(&broker->attrs, "jobid-path", path);
    env_set(&broker->attrs, "parent-uri", uri);
    for (const char *next = path; *next; next++)
        level += *next == '/';
    if (attrs_number(broker, "instance-level") == 0)
        env_set_number(&broker->attrs, "instance-level", level);
}

bool enclosure_is_configured_by(const char *path)
{
    const char *uri = getenv("FLUX_URI"), *theirs;
    struct error err;

    if (!getenv("FLUX_JOB_ID") || !uri)
        return false;
    AUTO(client) struct client *client = client_connect(uri, &err);
    if (!client)
        return false;
    AUTO(msg) struct msg *response = client_call(
        client,
        msg_request(0, "attr.get", xpack("{s:s}", "name", "config.path")),
        &err);
    if (!response || msg_unpack(response, &err, "{s:s}", "value", &theirs) < 0)
        return false;
    AUTO(free) char *one = realpath(path, NULL);
    AUTO(free) char *other = realpath(theirs, NULL);
    return streq(one ?: path, other ?: theirs);
}

void enclosure_export(const struct broker *broker, struct env *env)
{
    /* The program runs on the job's first node, so these hold for it.  They do
     * not for the jobs that it submits, which is why they are recorded. */
    static const char *const kept[] = {
        "FLUX_JOB_TMPDIR", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
        "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"};
    const char *id = env_get(&broker->attrs, "jobid");

    if (!id)
        return;
    env->recording = true;
    env_set(env, "FLUX_ENCLOSING_ID", id);
    for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
        const char *value = getenv(kept[i]);
        if (value)
            env_set(env, kept[i], value);
    }
    env_write_undo(env);
}
