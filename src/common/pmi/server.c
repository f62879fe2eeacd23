#include "common/pmi/server.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/pmi/line.h"

struct pair {
    UT_hash_handle hh;
    const char *value; /* follows the key */
    char key[];
};

enum client_state { CLIENT_NEW, CLIENT_READY, CLIENT_WAITING, CLIENT_DONE };

struct client {
    struct pmi_server *server;
    int rank, appnum;
    const char *awaited; /* the response that a service owes it */
    enum client_state state;
    ev_io reader;
    struct buffer in;
};

struct pmi_server {
    struct ev_loop *loop;
    struct pmi_server_config config;
    char kvsname[PMI_KVSNAME_MAX];
    struct pair *pairs;
    struct buffer puts; /* KEY NUL VALUE NUL, since the last barrier */
    struct client *clients;
    int connected, waiting;
};

static int index_of(const struct client *client)
{
    return (int)(client - client->server->clients);
}

static void disconnect(struct client *client)
{
    if (!ev_is_active(&client->reader))
        return;
    ev_io_stop(client->server->loop, &client->reader);
    close(client->reader.fd);
}

/* The protocol runs in lock-step, so the socket always has room; a client that
 * has gone is noticed by the reader. */
static PRINTF(2) int reply(struct client *client, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *line = xvasprintf(format, args);
    va_end(args);

    if (ev_is_active(&client->reader) &&
        send(client->reader.fd, line, strlen(line), MSG_NOSIGNAL) < 0 &&
        errno == EAGAIN)
        shutdown(client->reader.fd, SHUT_RDWR);
    return 0;
}

static struct pair *find(struct pmi_server *server, const char *key)
{
    struct pair *pair;
    HASH_FIND_STR(server->pairs, key, pair);
    return pair;
}

static void remove_pair(struct pmi_server *server, struct pair *pair)
{
    HASH_DEL(server->pairs, pair);
    free(pair);
}

void pmi_server_set(struct pmi_server *server, const char *key,
                    const char *value)
{
    size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    struct pair *pair = xmalloc(sizeof(*pair) + key_size + value_size);
    struct pair *old = find(server, key);

    if (old)
        remove_pair(server, old);
    memcpy(pair->key, key, key_size);
    pair->value = memcpy(pair->key + key_size, value, value_size);
    HASH_ADD_STR(server->pairs, key, pair);
}

void pmi_server_release(struct pmi_server *server, const struct blob *puts)
{
    const char *key = blob_data(puts), *end = key + blob_size(puts);

    for (const char *value; key < end && (value = key + strlen(key) + 1) < end;
         key = value + strlen(value) + 1)
        pmi_server_set(server, key, value);
    server->waiting = 0;
    for (int i = 0; i < server->connected; i++) {
        struct client *client = &server->clients[i];
        if (client->state == CLIENT_WAITING) {
            client->state = CLIENT_READY;
            reply(client, "cmd=barrier_out rc=0\n");
        }
    }
}

/* Each command returns -1 if the request lacks something. */

static int do_init(struct client *client, const struct pmi_line *line)
{
    const char *version = pmi_line_get(line, "pmi_version");
    if (!version)
        return -1;
    client->state = CLIENT_READY;
    if (client->server->config.ops->began)
        client->server->config.ops->began(client->server->config.arg,
                                          index_of(client));
    return reply(client,
                 "cmd=response_to_init rc=%d pmi_version=1 pmi_subversion=1\n",
                 streq(version, "1") ? 0 : -1);
}

static int do_maxes(struct client *client, const struct pmi_line *line)
{
    return reply(client,
                 "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n",
                 PMI_KVSNAME_MAX, PMI_KEY_MAX, PMI_VALUE_MAX);
}

static int do_appnum(struct client *client, const struct pmi_line *line)
{
    return reply(client, "cmd=appnum rc=0 appnum=%d\n", client->appnum);
}

static int do_universe(struct client *client, const struct pmi_line *line)
{
    return reply(client, "cmd=universe_size rc=0 size=%d\n",
                 client->server->config.universe_size);
}

static int do_kvsname(struct client *client, const struct pmi_line *line)
{
    return reply(client, "cmd=my_kvsname rc=0 kvsname=%s\n",
                 client->server->kvsname);
}

static int do_put(struct client *client, const struct pmi_line *line)
{
    struct pmi_server *server = client->server;
    const char *key = pmi_line_get(line, "key");
    const char *value = pmi_line_get(line, "value");

    if (!key || !value)
        return -1;
    if (!*key || strlen(key) > PMI_KEY_MAX)
        return reply(client, "cmd=put_result rc=-1 msg=invalid_key_length\n");
    if (strlen(value) > PMI_VALUE_MAX)
        return reply(client, "cmd=put_result rc=-1 msg=value_too_long\n");
    pmi_server_set(server, key, value);
    if (server->config.ops->barrier) {
        buffer_append(&server->puts, key, strlen(key) + 1);
        buffer_append(&server->puts, value, strlen(value) + 1);
    }
    return reply(client, "cmd=put_result rc=0\n");
}

static int do_get(struct client *client, const struct pmi_line *line)
{
    const char *key = pmi_line_get(line, "key");
    if (!key)
        return -1;
    const struct pair *pair = find(client->server, key);
    if (!pair)
        return reply(client, "cmd=get_result rc=-1 msg=key_not_found\n");
    return reply(client, "cmd=get_result rc=0 value=%s\n", pair->value);
}

static int do_barrier(struct client *client, const struct pmi_line *line)
{
    struct pmi_server *server = client->server;
    const struct pmi_server_config *config = &server->config;

    client->state = CLIENT_WAITING;
    server->waiting++;
    if (config->ops->entered)
        config->ops->entered(config->arg, index_of(client));
    if (server->waiting < config->local_size)
        return 0;
    if (!config->ops->barrier) {
        pmi_server_release(server, NULL);
        return 0;
    }
    struct blob *puts = blob_create(server->puts.data, server->puts.size);
    buffer_clear(&server->puts);
    config->ops->barrier(config->arg, puts);
    return 0;
}

static int do_finalize(struct client *client, const struct pmi_line *line)
{
    client->state = CLIENT_DONE;
    return reply(client, "cmd=finalize_ack rc=0\n");
}

static int do_abort(struct client *client, const struct pmi_line *line)
{
    const struct pmi_server_config *config = &client->server->config;
    const char *code = pmi_line_get(line, "exitcode");

    config->ops->abort(config->arg, client->rank,
                       code ? (int)strtol(code, NULL, 10) : 1,
                       pmi_line_get(line, "message"));
    return 0;
}

void pmi_server_answer(struct pmi_server *server, int local_index,
                       const char *value, const struct error *err)
{
    struct client *client = &server->clients[local_index];
    const char *name = STEAL(client->awaited);

    if (err)
        reply(client, "cmd=%s rc=1 msg=failed\n", name);
    else
        reply(client, "cmd=%s rc=0%s%s\n", name, value ? " port=" : "",
              value ? value : "");
}

static int do_name(struct client *client, const struct pmi_line *line)
{
    const struct pmi_server_config *config = &client->server->config;
    const struct pmi_server_ops *ops = config->ops;
    const char *name = pmi_line_get(line, "cmd");
    const char *service = pmi_line_get(line, "service");
    const char *port = pmi_line_get(line, "port");
    bool publish = streq(name, "publish_name"),
         lookup = streq(name, "lookup_name");

    if (!service || (publish && !port))
        return -1;
    client->awaited = publish  ? "publish_result"
                      : lookup ? "lookup_result"
                               : "unpublish_result";
    if (publish && ops->publish)
        ops->publish(config->arg, index_of(client), service, port);
    else if (lookup && ops->lookup)
        ops->lookup(config->arg, index_of(client), service);
    else if (!publish && !lookup && ops->unpublish)
        ops->unpublish(config->arg, index_of(client), service);
    else
        reply(client, "cmd=%s rc=1 msg=name_service_not_supported\n",
              STEAL(client->awaited));
    return 0;
}

static const struct command {
    const char *name;
    int (*run)(struct client *client, const struct pmi_line *line);
} commands[] = {
    {"get", do_get},
    {"put", do_put},
    {"barrier_in", do_barrier},
    {"init", do_init},
    {"get_maxes", do_maxes},
    {"get_appnum", do_appnum},
    {"get_universe_size", do_universe},
    {"get_my_kvsname", do_kvsname},
    {"finalize", do_finalize},
    {"abort", do_abort},
    {"publish_name", do_name},
    {"unpublish_name", do_name},
    {"lookup_name", do_name},
};

/* Returns NULL, or what is wrong with the request. */
static const char *handle(struct client *client, char *text)
{
    struct pmi_line line;
    const char *name;

    if (streq(text, "mcmd=spawn"))
        return "spawning processes is not supported";
    if (!pmi_line_parse(&line, text) || !(name = pmi_line_get(&line, "cmd")))
        return "it is not a request";
    if (client->state == CLIENT_WAITING && !streq(name, "abort"))
        return "it came during a barrier";
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        const struct command *command = &commands[i];
        if (streq(name, command->name))
            return command->run(client, &line) < 0 ? "it lacks a key" : NULL;
    }
    return "there is no such command";
}

static void report_broken(struct client *client, const char *problem)
{
    const struct pmi_server_config *config = &client->server->config;
    const char *text = buffer_string(&client->in);
    AUTO(free) char *start = xstrndup(text, strcspn(text, "\n"));
    AUTO(free) char *why = xasprintf("'%.80s': %s", start, problem);

    config->ops->broken(config->arg, client->rank, why);
    disconnect(client);
}

/* Returns whether there may be more to read. */
static bool read_some(struct client *client)
{
    struct buffer *in = &client->in;
    ssize_t count = buffer_read(in, client->reader.fd, 4096);

    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        disconnect(client);
    if (count <= 0)
        return false;
    for (char *end; (end = memchr(in->data, '\n', in->size));) {
        AUTO(free) char *text = xstrndup(in->data, end - in->data);
        const char *problem = handle(client, text);
        if (problem) {
            report_broken(client, problem);
            return false;
        }
        buffer_consume(in, end + 1 - in->data);
    }
    if (in->size > PMI_LINE_MAX)
        report_broken(client, "the line is too long");
    return ev_is_active(&client->reader);
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    read_some(reader->data);
}

bool pmi_server_drain(struct pmi_server *server, int local_index)
{
    struct client *client = &server->clients[local_index];

    while (ev_is_active(&client->reader) && read_some(client))
        continue;
    return !ev_is_active(&client->reader);
}

bool pmi_server_in_barrier(const struct pmi_server *server)
{
    return server->waiting > 0;
}

bool pmi_server_in_use(const struct pmi_server *server, int local_index)
{
    enum client_state state = server->clients[local_index].state;
    return state == CLIENT_READY || state == CLIENT_WAITING;
}

bool pmi_server_has_finalized(const struct pmi_server *server, int local_index)
{
    return server->clients[local_index].state == CLIENT_DONE;
}

int pmi_server_connect(struct pmi_server *server, int rank, int appnum,
                       struct env *env, struct error *err)
{
    int ends[2];

    assert(server->connected < server->config.local_size);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(err, "cannot make a PMI connection: %m");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    struct client *client = &server->clients[server->connected++];
    *client = (struct client){.server = server, .rank = rank, .appnum = appnum};
    ev_io_init(&client->reader, on_readable, ends[0], EV_READ);
    client->reader.data = client;
    ev_io_start(server->loop, &client->reader);

    env_set_number(env, "PMI_FD", ends[1]);
    env_set_number(env, "PMI_RANK", rank);
    env_set_number(env, "PMI_SIZE", server->config.size);
    if (server->config.parent)
        env_set(env, "PMI_SPAWNED", "1");
    else
        env_unset(env, "PMI_SPAWNED");
    return ends[1];
}

struct pmi_server *pmi_server_create(struct ev_loop *loop,
                                     const struct pmi_server_config *config)
{
    struct pmi_server *server = xcalloc(1, sizeof(*server));

    server->loop = loop;
    server->config = *config;
    if (!config->universe_size)
        server->config.universe_size = config->size;
    snprintf(server->kvsname, sizeof(server->kvsname), "%s", config->kvsname);
    server->clients = xcalloc(config->local_size, sizeof(*server->clients));
    return server;
}

void pmi_server_destroy(struct pmi_server *server)
{
    if (!server)
        return;
    for (int i = 0; i < server->connected; i++) {
        disconnect(&server->clients[i]);
        buffer_clear(&server->clients[i].in);
    }
    while (server->pairs)
        remove_pair(server, server->pairs);
    buffer_clear(&server->puts);
    free(server->clients);
    free(server);
}
