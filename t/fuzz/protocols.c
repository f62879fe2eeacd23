/* protocols.c - targets for what comes over a socket. */
#include "fuzz.h"

#include <sodium/utils.h>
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

/* Each ~ stands for a run that makes a string long.  We read what jansson does,
 * and it reads what we write. */
static void fuzz_json(const char *input)
{
    AUTO(free) char *run = xasprintf("%1100s", "");
    AUTO(free) char *text = text_replace(input, "~", run);
    AUTO(json) json_t *theirs = json_loads(text, 0, NULL);
    AUTO(json) json_t *ours = json_read(text, NULL);

    assert(theirs ? json_equal(ours, theirs) : !ours);
    if (!ours)
        return;
    AUTO(free) char *printed = json_print(ours);
    AUTO(free) char *safe = text_printable(printed);
    AUTO(free) char *reference =
        json_dumps(theirs, JSON_COMPACT | JSON_REAL_PRECISION(16));
    AUTO(json) json_t *again = json_loads(printed, 0, NULL);
    AUTO(json) json_t *expected = json_loads(reference, 0, NULL);
    assert(streq(safe, printed));
    assert(expected ? json_equal(again, expected) : !again);
    assert(strpbrk(reference, "\x7f\xc2") || streq(printed, reference));
}

/* libsodium is the reference. */
static void fuzz_base64(const struct blob *input)
{
    AUTO(free) char *text = text_to_base64(input->data, input->size);
    AUTO(blob) struct blob *back = text_from_base64(text, strlen(text));
    AUTO(blob) struct blob *ours = text_from_base64(input->data, input->size);
    AUTO(free) unsigned char *theirs = xmalloc(input->size + 1);
    size_t size;

    assert(back->size == input->size &&
           memcmp(back->data, input->data, input->size) == 0);
    for (size_t i = 0; i < input->size; i++)
        if (input->data[i] & 0x80) { /* libsodium is lax about these */
            assert(!ours);
            return;
        }
    if (sodium_base642bin(theirs, input->size, input->data, input->size, NULL,
                          &size, NULL, sodium_base64_VARIANT_ORIGINAL) < 0)
        assert(!ours);
    else
        assert(ours->size == size && memcmp(ours->data, theirs, size) == 0);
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
    {"message", .bytes = fuzz_message}, {"json", fuzz_json},
    {"base64", .bytes = fuzz_base64},   {"pmi1", .bytes = fuzz_pmi1},
    {"pmi2", .bytes = fuzz_pmi2},       {0},
};
