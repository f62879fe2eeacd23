/* protocols.c - targets for what comes over a socket. */
#include "fuzz.h"

#include <sys/socket.h>

#include "common/message/wire.h"
#include "common/pmi/server.h"

/* What has been through once comes through again unchanged. */
static void fuzz_message(const struct blob *input)
{
    AUTO(msg) struct msg *msg = NULL, *again = NULL;
    AUTO(buffer) struct buffer first = {0}, second = {0};
    struct error err;
    ssize_t size = wire_decode(&msg, input->data, input->size, &err);

    if (size <= 0)
        return;
    assert((size_t)size <= input->size);
    msg_unpack(msg, &err, "{}");
    wire_encode(&first, msg);
    size = wire_decode(&again, first.data, first.size, &err);
    assert(size == (ssize_t)first.size);
    wire_encode(&second, again);
    assert(second.size == first.size &&
           memcmp(first.data, second.data, first.size) == 0);
}

static struct pmi_server *server;

static void on_abort(void *arg, int rank, int code, const char *message)
{
}

static void on_broken(void *arg, int rank, const char *why)
{
}

static void on_publish(void *arg, int index, const char *service,
                       const char *port)
{
    pmi_server_answer(server, index, NULL, NULL);
}

static void on_unpublish(void *arg, int index, const char *service)
{
    struct error err;

    error_set(&err, ENOENT, "nobody has published %s", service);
    pmi_server_answer(server, index, NULL, &err);
}

static void on_lookup(void *arg, int index, const char *service)
{
    pmi_server_answer(server, index, service, NULL);
}

static void on_spawn(void *arg, int index, const struct pmi_spawn *spawn)
{
    for (size_t i = 0; i < spawn->napps; i++)
        assert(spawn->apps[i].count > 0 && spawn->apps[i].argv.count > 0);
    pmi_server_answer(server, index, "child", NULL);
}

/* Whatever the one process of a job says, the server reads to the end. */
static void converse(const char *greeting, const struct blob *input)
{
    static const struct pmi_server_ops ops = {.abort = on_abort,
                                              .broken = on_broken,
                                              .publish = on_publish,
                                              .unpublish = on_unpublish,
                                              .lookup = on_lookup,
                                              .spawn = on_spawn};
    struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL);
    AUTO(env) struct env env = {0};

    server =
        pmi_server_create(loop, &(struct pmi_server_config){"job", 1, 1, &ops});
    int fd = pmi_server_connect(server, 0, 0, &env, NULL);
    send(fd, greeting, strlen(greeting), MSG_DONTWAIT);
    send(fd, input->data, input->size, MSG_DONTWAIT);
    close(fd);
    bool ended = pmi_server_drain(server, 0);
    assert(ended);
    pmi_server_destroy(server);
    ev_loop_destroy(loop);
}

static void fuzz_pmi1(const struct blob *input)
{
    converse("", input);
}

static void fuzz_pmi2(const struct blob *input)
{
    converse("cmd=init pmi_version=2 pmi_subversion=0\n", input);
}

const struct fuzz_target protocol_targets[] = {
    {"message", .bytes = fuzz_message},
    {"pmi1", .bytes = fuzz_pmi1},
    {"pmi2", .bytes = fuzz_pmi2},
    {0},
};
