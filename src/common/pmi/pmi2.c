/* pmi2.c - the server's side of the PMI-2 wire protocol.
 *
 * It has no specification but its clients, MPICH's and Slurm's.  Where they
 * read different keys, a response has both.  A threaded client marks a request
 * with "thrid", and may send others while that one waits. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/pmi/peer.h"

/* What a response repeats from its request. */
struct call {
    struct pmi_peer *peer;
    const char *name, *thread;
    struct pmi_line line;
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Leaves out a key whose value is NULL. */
static void add_words(struct buffer *body, const char *const words[])
{
    for (; words && words[0]; words += 2) {
        AUTO(free) char *value =
            words[1] ? text_replace(words[1], ";", ";;") : NULL;
        if (value)
            buffer_printf(body, "%s=%s;", words[0], value);
    }
}

static void send_response(const struct call *call, const char *code,
                          const char *const words[])
{
    AUTO(buffer) struct buffer body = {0};

    buffer_printf(&body, "cmd=%s-response;", call->name);
    add_words(&body, WORDS("thrid", call->thread, "rc", code));
    add_words(&body, words);
    pmi_peer_send(call->peer, "%*zu%s", PMI2_HEADER_SIZE, body.size,
                  buffer_string(&body));
}

static void respond(const struct call *call, const char *const words[])
{
    send_response(call, "0", words);
}

/* MPICH does not undo the escape. */
static void refuse(const struct call *call, const char *why)
{
    AUTO(free) char *plain = text_replace(*why ? why : "failed", ";", ",");
    send_response(call, "-1", WORDS("errmsg", plain));
}

static void respond_found(const struct call *call, const char *value)
{
    respond(call, WORDS("found", value ? "TRUE" : "FALSE", "value", value));
}

static void resume(struct pmi_peer *peer, enum pmi_wait wait, const char *value,
                   const struct error *err)
{
    static const char *const names[] = {
        [WAIT_BARRIER] = "kvs-fence",    [WAIT_ATTRIBUTE] = "info-getnodeattr",
        [WAIT_PUBLISH] = "name-publish", [WAIT_UNPUBLISH] = "name-unpublish",
        [WAIT_LOOKUP] = "name-lookup",   [WAIT_SPAWN] = "spawn",
    };
    AUTO(free) char *thread = STEAL(peer->thread);
    const struct call call = {peer, names[wait], thread};

    if (err)
        refuse(&call, err->text);
    else if (wait == WAIT_ATTRIBUTE)
        respond_found(&call, value);
    else if (wait == WAIT_LOOKUP)
        respond(&call, WORDS("found", "TRUE", "value", value, "port", value));
    else
        respond(&call, wait == WAIT_SPAWN ? WORDS("jobid", value) : NULL);
}

static const char *get(const struct call *call, const char *key)
{
    return pmi_line_get(&call->line, key);
}

/* Returns whether the call may wait; if not, refuses it. */
static bool may_wait(const struct call *call)
{
    if (call->peer->wait != WAIT_NONE) {
        refuse(call, "another request of this process is waiting");
        return false;
    }
    call->peer->thread = call->thread ? xstrdup(call->thread) : NULL;
    return true;
}

static void do_fullinit(const struct call *call)
{
    const struct pmi_server_config *config = &call->peer->server->config;
    AUTO(free) char *rank = xasprintf("%d", call->peer->rank);
    AUTO(free) char *size = xasprintf("%d", config->size);
    AUTO(free) char *appnum = xasprintf("%d", call->peer->appnum);

    respond(call,
            WORDS("pmi-version", "2", "pmi-subversion", "0", "rank", rank,
                  "size", size, "appnum", appnum, "spawner-jobid",
                  config->parent, "debugged", "FALSE", "pmiverbose", "FALSE"));
}

static void do_job_id(const struct call *call)
{
    respond(call, WORDS("jobid", call->peer->server->config.kvsname));
}

static void put_with(const struct call *call, __typeof__(pmi_peer_put) *put)
{
    struct error err;

    if (put(call->peer, get(call, "key"), get(call, "value"), &err) < 0)
        refuse(call, err.text);
    else
        respond(call, NULL);
}

static void do_put(const struct call *call)
{
    put_with(call, pmi_peer_put);
}

static void do_put_node_attribute(const struct call *call)
{
    put_with(call, pmi_peer_put_attribute);
}

static void do_get(const struct call *call)
{
    respond_found(
        call, pmi_peer_get(call->peer, get(call, "jobid"), get(call, "key")));
}

static void do_get_node_attribute(const struct call *call)
{
    const char *key = get(call, "key"), *wait = get(call, "wait");
    const char *value = pmi_peer_get_attribute(call->peer, key);

    if (value || !wait || strcasecmp(wait, "TRUE") != 0)
        respond_found(call, value);
    else if (may_wait(call))
        pmi_peer_await_attribute(call->peer, key);
}

/* The launcher's keys, such as PMI_process_mapping, are job attributes too. */
static void do_get_job_attribute(const struct call *call)
{
    const struct pmi_server_config *config = &call->peer->server->config;
    const char *key = get(call, "key");
    AUTO(free) char *universe = xasprintf("%d", config->size);

    respond_found(call, streq(key, "universeSize")
                            ? universe
                            : pmi_peer_get(call->peer, NULL, key));
}

static void do_fence(const struct call *call)
{
    if (may_wait(call))
        pmi_peer_barrier(call->peer);
}

static void do_publish(const struct call *call)
{
    if (may_wait(call))
        pmi_peer_publish(call->peer, get(call, "name"), get(call, "port"));
}

static void do_unpublish(const struct call *call)
{
    if (may_wait(call))
        pmi_peer_unpublish(call->peer, get(call, "name"));
}

static void do_lookup(const struct call *call)
{
    if (may_wait(call))
        pmi_peer_lookup(call->peer, get(call, "name"));
}

static void do_spawn(const struct call *call)
{
    if (may_wait(call))
        pmi_peer_spawn(call->peer, &call->line);
}

static void do_finalize(const struct call *call)
{
    pmi_peer_finalize(call->peer);
    respond(call, NULL);
}

static void do_abort(const struct call *call)
{
    const char *message = get(call, "msg");

    pmi_peer_abort(call->peer, get(call, "exitcode"),
                   message ? message : get(call, "message"));
}

static void do_unsupported(const struct call *call)
{
    refuse(call, "not supported");
}

static const struct command {
    const char *name;
    void (*run)(const struct call *call);
    const char *needs[3];
} commands[] = {
    {"kvs-get", do_get, {"key"}},
    {"kvs-put", do_put, {"key", "value"}},
    {"kvs-fence", do_fence},
    {"fullinit", do_fullinit},
    {"job-getid", do_job_id},
    {"info-getjobattr", do_get_job_attribute, {"key"}},
    {"info-getnodeattr", do_get_node_attribute, {"key"}},
    {"info-putnodeattr", do_put_node_attribute, {"key", "value"}},
    {"name-publish", do_publish, {"name", "port"}},
    {"name-unpublish", do_unpublish, {"name"}},
    {"name-lookup", do_lookup, {"name"}},
    {"spawn", do_spawn},
    {"finalize", do_finalize},
    {"abort", do_abort},
    {"job-connect", do_unsupported},
    {"job-disconnect", do_unsupported},
    {"ring", do_unsupported},
};

static int handle(struct pmi_peer *peer, char *request, struct error *err)
{
    struct call call = {peer};

    if (pmi_line_pmi2_size(request) < 0)
        return fail(err, "it does not start with a length, as PMI-2 must");
    bool whole = pmi_line_parse_pmi2(&call.line, request + PMI2_HEADER_SIZE);

    /* MPICH leaves a ';' in an abort's message as it is. */
    if (!(call.name = get(&call, "cmd")) ||
        !(whole || streq(call.name, "abort")))
        return fail(err, "it is not a request");
    if ((call.thread = get(&call, "thrid")) &&
        strlen(call.thread) > PMI_VALUE_MAX)
        return fail(err, "its thrid is too long");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (!streq(call.name, commands[i].name))
            continue;
        if (pmi_line_require(&call.line, commands[i].needs, err) < 0)
            return -1;
        commands[i].run(&call);
        return 0;
    }
    return fail(err, "there is no such command");
}

static size_t measure(const char *data, size_t size)
{
    if (size < PMI2_HEADER_SIZE)
        return 0;
    ssize_t body = pmi_line_pmi2_size(data);
    if (body < 0)
        return size; /* for `handle` to refuse */
    return size - PMI2_HEADER_SIZE < (size_t)body ? 0 : PMI2_HEADER_SIZE + body;
}

const struct pmi_protocol pmi2_protocol = {2, measure, handle, resume};
