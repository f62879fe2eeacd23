/* Slices against a server with the faults of real launchers, and any limit. */
#include "check.h"

#include <pthread.h>
#include <sys/socket.h>

#include "common/base/env.h"
#include "common/base/text.h"
#include "common/pmi/line.h"
#include "common/pmi/slices.h"

static struct {
    int advertised, real; /* its limits on a value, with a NUL */
    int fd;
    pthread_t thread;
    struct env values;
    _Atomic int puts, misses;
} server;

static struct pmi_client *client;

/* Like hydra, it cuts a value at the limit or at a space, and says nothing. */
static void store(const char *key, const char *value)
{
    AUTO(free) char *cut = xstrndup(value, server.real - 1);

    cut[strcspn(cut, " ")] = '\0';
    if (text_after(key, "0.0."))
        env_clear(&server.values);
    env_set(&server.values, key, cut);
    server.puts++;
}

static void answer(const struct pmi_line *request)
{
    const char *command = pmi_line_get(request, "cmd"),
               *key = pmi_line_get(request, "key");

    if (streq(command, "init")) {
        dprintf(server.fd, "cmd=response_to_init\n");
    } else if (streq(command, "get_maxes")) {
        dprintf(server.fd, "cmd=maxes keylen_max=16 vallen_max=%d\n",
                server.advertised);
    } else if (streq(command, "get_my_kvsname")) {
        dprintf(server.fd, "cmd=my_kvsname kvsname=job\n");
    } else if (streq(command, "put")) {
        store(key, pmi_line_get(request, "value"));
        dprintf(server.fd, "cmd=put_result\n");
    } else {
        const char *value = env_get(&server.values, key);
        server.misses += !value;
        dprintf(server.fd, "cmd=get_result rc=%d value=%s\n", !value,
                value ?: "");
    }
}

/* Like Slurm, it is lost after a request of more than 1024 bytes. */
static void *serve(void *arg)
{
    char text[1024];

    for (ssize_t size; (size = read(server.fd, text, sizeof(text))) > 0 &&
                       text[size - 1] == '\n';) {
        struct pmi_line request;
        text[size - 1] = '\0';
        pmi_line_parse(&request, text);
        answer(&request);
    }
    close(server.fd);
    return NULL;
}

static void start(int advertised, int real)
{
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    server.advertised = advertised;
    server.real = real;
    server.fd = ends[1];
    server.misses = 0;
    assert_int_equal(pthread_create(&server.thread, NULL, serve, NULL), 0);
    assert_made(client = pmi_client_adopt(ends[0], &(struct pmi_place){0, 1},
                                          -1, &err));
}

static void stop(void)
{
    pmi_client_destroy(client);
    pthread_join(server.thread, NULL);
    env_clear(&server.values);
}

static char *make_text(int length)
{
    char *text = xcalloc(length + 1, 1);

    for (int i = 0; i < length; i++)
        text[i] = (char)(1 + (length + i) % 255);
    return text;
}

/* room is what a slice holds. */
static void check_lengths(const char *name, int least, int most, int room)
{
    for (int length = least; length <= most; length++) {
        AUTO(free) char *text = make_text(length);
        int base64 = (length + 2) / 3 * 4;
        int whole = snprintf(NULL, 0, "%d:", base64) + base64;

        server.puts = 0;
        assert_ok(pmi_slices_put(client, name, text, &err));
        assert_text(pmi_slices_get(client, 0, name, &err), text);
        assert_int_equal(server.puts, (whole + room - 1) / room);
        assert_int_equal(server.misses, 0);
    }
}

/* The least of these cut even the length in two. */
static void every_length_fits_every_small_limit(void **state)
{
    for (int limit = 2; limit <= 20; limit++) {
        start(limit, limit);
        check_lengths("a", 0, 3 * limit, limit - 1);
        stop();
    }
}

/* Base64 grows by four bytes at a time, and the names shift each boundary. */
static void lengths_around_each_boundary_fit_a_request(void **state)
{
    static const char *const names[] = {"a", "ab", "abc", "abcd"};

    start(1024, 1024);
    FOREACH (name, names) {
        int room = 1024 - (int)strlen("cmd=put kvsname=job key=0.0. value=\n") -
                   (int)strlen(*name);
        for (int slices = 1; slices <= 3; slices++)
            check_lengths(*name, slices * room * 3 / 4 - 15,
                          slices * room * 3 / 4 + 15, room);
    }
    stop();
}

static void a_launcher_that_cuts_values_is_found_out(void **state)
{
    start(64, 63);
    for (int length = 45; length < 200; length++) {
        AUTO(free) char *text = make_text(length);
        assert_ok(pmi_slices_put(client, "card", text, &err));
        assert_not_made(pmi_slices_get(client, 0, "card", &err),
                        "card of rank 0 did not arrive whole");
    }
    stop();
}

static void a_long_name_and_a_missing_one_are_errors(void **state)
{
    start(64, 64);
    assert_ok(pmi_slices_put(client, "elevenbytes", "text", &err));
    assert_refused(pmi_slices_put(client, "twelve-bytes", "text", &err),
                   "is too long");
    assert_not_made(pmi_slices_get(client, 0, "missing", &err), "0.0.missing");
    stop();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_fits_every_small_limit),
        cmocka_unit_test(lengths_around_each_boundary_fit_a_request),
        cmocka_unit_test(a_launcher_that_cuts_values_is_found_out),
        cmocka_unit_test(a_long_name_and_a_missing_one_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
