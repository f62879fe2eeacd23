/* world.c - reads the options pmi and pmi.clique, and holds the shell's line to
 * the rest of the instance. */
#include "shell/plugins/pmi/world.h"

#include <stdalign.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

/* A request that is on its way. */
struct errand {
    struct world *world;
    response_fn *callback;
    struct errand *prev, *next;
    alignas(max_align_t) char context[];
};

static void on_response(void *arg, struct msg *response)
{
    AUTO(free) struct errand *errand = arg;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): utlist's macro */
    DL_DELETE(errand->world->errands, errand);
    errand->callback(errand->context, response);
}

/* The next call will find the broker's successor, if there is one. */
static void on_broker_lost(void *arg, const struct error *why)
{
    struct world *world = arg;
    AUTO(msg) struct msg *request = msg_request(0, "", NULL);
    AUTO(msg) struct msg *refusal = msg_error(request, ECONNRESET, why->text);
    const struct errand *errand;
    int count;

    client_destroy(STEAL(world->client));
    DL_COUNT(world->errands, errand, count);
    for (; count > 0 && world->errands; count--)
        on_response(world->errands, refusal);
}

void world_call(struct world *world, struct msg *request, response_fn *callback,
                const void *context, size_t context_size)
{
    struct errand *errand = xmalloc(sizeof(*errand) + context_size);
    struct error err;

    *errand = (struct errand){world, callback};
    memcpy(errand->context, context, context_size);
    DL_APPEND(world->errands, errand);
    if (!world->client)
        world->client = client_connect_on(world->shell->loop,
                                          world->shell->node->uri, &err);
    if (world->client) {
        client_on_lost(world->client, on_broker_lost, world);
        client_send(world->client, request, on_response, errand);
        return;
    }
    AUTO(msg) struct msg *refusal = msg_error(request, ENOTCONN, err.text);
    msg_unref(request);
    on_response(errand, refusal);
}

struct msg *world_request(const struct world *world, int rank,
                          const char *topic, json_t *json)
{
    json_object_update_new(
        json, xpack("{s:s s:i}", "world", world->shell->name, "task", rank));
    return msg_request(0, topic, json);
}

void world_begin(struct world *world)
{
    if (world->begun)
        return;
    world->begun = true;
    plugins_run(world->shell->plugins, STAGE_PMI_INIT, NULL);
}

void world_abort(struct world *world, int rank, int code, const char *message)
{
    AUTO(free) char *name = shell_name_task(world->shell, rank);
    bool explained = message && *message && !streq(message, "N/A");
    int status = code & 0xff; /* as exit would make it */
    AUTO(free) char *note =
        xasprintf("%s aborted with code %d%s%.500s", name, code,
                  explained ? ": " : "", explained ? message : "");

    /* Were it to die first, its peers might abort too, and be heard first. */
    shell_condemn(world->shell, status ? status : 1, note);
}

static int read_protocols(struct world *world, const json_t *option,
                          struct error *err)
{
    static const struct {
        const char *name;
        int protocols;
    } choices[] = {{"simple", PROTOCOL_SIMPLE},
                   {"pmi1", PROTOCOL_SIMPLE},
                   {"pmi2", PROTOCOL_SIMPLE},
                   {"pmix", PROTOCOL_PMIX},
                   {"off"},
                   {"none"}};
    AUTO(free) char *text = option ? json_to_plain(option) : NULL;
    AUTO(strv) struct strv names = {0};
    bool off = false;

    world->protocols = text ? 0 : PROTOCOL_SIMPLE | PROTOCOL_PMIX;
    if (!text)
        return 0;
    strv_split(&names, text, "[\", ]"); /* a JSON list will do too */
    for (size_t i = 0; i < names.count; i++) {
        size_t n = 0;
        while (n < ARRAY_SIZE(choices) &&
               !streq(choices[n].name, names.items[i]))
            n++;
        if (n == ARRAY_SIZE(choices))
            return fail(err,
                        "pmi=%s is not supported (use simple, pmix, a list of "
                        "those, or off; pmi1 and pmi2 mean simple)",
                        names.items[i]);
        world->protocols |= choices[n].protocols;
        off = off || !choices[n].protocols;
    }
    if (off == (world->protocols != 0))
        return fail(
            err, "pmi=%s must be either off, or one or both of simple and pmix",
            text);
    return 0;
}

static int read_clique(struct world *world, struct error *err)
{
    static const char *const names[] = {"pershell", "single", "none"};
    AUTO(free) char *name = shell_option(world->shell, "pmi.clique");

    if (!name && shell_flag(world->shell, "pmi-simple.nomap"))
        world->clique = CLIQUE_NONE;
    while (name && !streq(name, names[world->clique]))
        if (++world->clique == ARRAY_SIZE(names))
            return fail(
                err,
                "pmi.clique=%s is not supported (use pershell, single or none)",
                name);
    return 0;
}

/* The option pmi is the list of protocols, or an object with that list as
 * "protocols". */
static int read_options(struct world *world, struct error *err)
{
    json_t *option = json_object_get(world->shell->options, "pmi"), *value;
    const char *key;

    json_object_foreach (option, key, value)
        if (!streq(key, "clique") && !streq(key, "protocols"))
            return fail(
                err,
                "pmi.%s is not supported (use pmi.clique or pmi.protocols)",
                key);
    if (json_is_object(option))
        option = json_object_get(option, "protocols");
    return read_protocols(world, option, err) < 0 ? -1
                                                  : read_clique(world, err);
}

/* Whoever submitted the job may have been the task of another launcher. */
static void forget_other_servers(struct env *env)
{
    static const char *const stale[] = {
        "PMI_FD=",         "PMI_ID=",    "PMI_JOBID=",   "PMI_PORT=",
        "PMI_RANK=",       "PMI_SIZE=",  "PMI_SPAWNED=", "PMIX_DSTORE_",
        "PMIX_NAMESPACE=", "PMIX_RANK=", "PMIX_SERVER_", "PMIX_SYSTEM_TMPDIR="};

    for (size_t i = env->vars.count; i-- > 0;) {
        const char *entry = env->vars.items[i];
        for (size_t n = 0; *entry == 'P' && n < ARRAY_SIZE(stale); n++) {
            if (!text_after(entry, stale[n]))
                continue;
            AUTO(free) char *name = xstrndup(entry, strcspn(entry, "="));
            env_unset(env, name);
            break;
        }
    }
}

static int init(const struct hook_call *call, struct error *err)
{
    struct world *world = call->state;
    struct shell *shell = world->shell = call->shell;
    json_t *spawn = json_object_get(shell->program->jobspec.system, "spawn");

    shell->world = world;
    forget_other_servers(&shell->invocation.env);
    if (spawn &&
        json_take_apart(spawn, "attributes.system.spawn", err, "{s:s s:i s:o}",
                        "world", &world->parent, "task", &world->parent_task,
                        "keys", &world->parent_keys) < 0)
        return -1;
    return read_options(world, err);
}

/* Whoever watches the parent does not see the output of a new job. */
static void warn_parent(const struct world *world, const char *note)
{
    struct shell *shell = world->shell;
    struct exec_key parent;

    shell_log(shell, LOG_WARNING, "%s", note);
    if (exec_name_decode(world->parent, &parent, &(int){0}, NULL) < 0 ||
        parent.id == shell->key.id)
        return;
    struct msg *warning = exec_exception(parent, "spawn", 0, note);
    json_object_set_new(warning->json, "severity", json_integer(1));
    shell_send(shell, warning);
}

static int finish(const struct hook_call *call, struct error *err)
{
    const struct world *world = call->state;
    const struct shell *shell = call->shell;

    if (world->parent && !world->begun && shell->index == 0 &&
        shell->ntasks > 0 && shell->tasks[0].exited &&
        sigisemptyset(&shell->signals_sent)) {
        AUTO(free) char *note = xasprintf(
            "the spawned program %s ended without using PMI; a parent that "
            "expects an MPI program waits in vain",
            shell->tasks[0].argv[0]);
        warn_parent(world, note);
    }
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct world *world = call->state;

    client_destroy(world->client);
    for (struct errand *errand; (errand = world->errands); free(errand))
        world->errands = errand->next;
    return 0;
}

const struct plugin world_plugin = {
    .state_size = sizeof(struct world),
    .hooks =
        {[STAGE_INIT] = init, [STAGE_FINISH] = finish, [STAGE_EXIT] = clear},
};
