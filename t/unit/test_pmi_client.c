/* The client blocks, so a real server runs on a thread of its own. */
#include "check.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "common/pmi/client.h"
#include "common/pmi/line.h"
#include "common/pmi/server.h"

static struct ev_loop *loop;
static struct pmi_server *server;
static struct pmi_client *client;
static pthread_t thread;
static int cancel_fd;

/* Returns when the client has closed its connection. */
static void *serve(void *arg)
{
    ev_run(loop, 0);
    return NULL;
}

static int set_up(void **state)
{
    static const struct pmi_server_ops alone = {0};
    static const char *const names[] = {"PMI_FD", "PMI_RANK", "PMI_SIZE"};
    AUTO(env) struct env env = {0};

    loop = ev_loop_new(0);
    server = pmi_server_create(
        loop, &(struct pmi_server_config){"job", 3, 1, &alone});
    pmi_server_set(server, "PMI_process_mapping", "(vector,(0,3,1))");
    assert_ok(pmi_server_connect(server, 2, 0, &env, &err));
    FOREACH (name, names)
        setenv(*name, env_get(&env, *name), 1);
    assert_int_equal(pthread_create(&thread, NULL, serve, NULL), 0);
    cancel_fd = eventfd(0, 0);
    assert_made(client = pmi_client_create(cancel_fd, &err));
    return 0;
}

static int tear_down(void **state)
{
    pmi_client_destroy(client);
    pthread_join(thread, NULL);
    pmi_server_destroy(server);
    ev_loop_destroy(loop);
    return close(cancel_fd);
}

static void a_session_runs_from_init_to_finalize(void **state)
{
    assert_int_equal(pmi_client_rank(client), 2);
    assert_int_equal(pmi_client_size(client), 3);
    assert_text(pmi_client_get(client, "PMI_process_mapping", &err),
                "(vector,(0,3,1))");
    assert_ok(pmi_client_put(client, "card", "a=b c", &err));
    assert_ok(pmi_client_barrier(client, &err));
    assert_text(pmi_client_get(client, "card", &err), "a=b c");
    assert_ok(pmi_client_finalize(client, &err));
}

static void a_missing_key_is_enoent(void **state)
{
    assert_not_made(pmi_client_get(client, "missing", &err), "key=missing");
    assert_int_equal(err.code, ENOENT);
}

static void what_a_launcher_would_cut_is_refused(void **state)
{
    int room = 1024 - (int)strlen("cmd=put kvsname=job key=card value=\n");
    AUTO(free) char *value = xasprintf("%0*d", room + 1, 0);
    AUTO(free) char *key = xasprintf("%0*d", PMI_KEY_MAX, 0);

    assert_refused(pmi_client_put(client, "card", value, &err),
                   "card is longer");
    assert_ok(pmi_client_put(client, "card", value + 1, &err));
    assert_text(pmi_client_get(client, "card", &err), value + 1);
    assert_refused(pmi_client_put(client, key, "v", &err), "is too long");
    assert_ok(pmi_client_put(client, key + 1, "v", &err));
}

static void a_wait_can_be_interrupted(void **state)
{
    assert_int_equal(eventfd_write(cancel_fd, 1), 0);
    assert_refused(pmi_client_barrier(client, &err), "interrupted");
}

static void bad_variables_are_refused_by_name(void **state)
{
    setenv("PMI_FD", "2147483647", 1);
    assert_not_made(pmi_client_create(-1, &err), "cannot write to PMI_FD");
    setenv("PMI_RANK", "3", 1);
    assert_not_made(pmi_client_create(-1, &err), "PMI_RANK: 3 is too large");
    unsetenv("PMI_SIZE");
    assert_not_made(pmi_client_create(-1, &err), "PMI_SIZE is not set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_session_runs_from_init_to_finalize),
        FRESH(a_missing_key_is_enoent),
        FRESH(what_a_launcher_would_cut_is_refused),
        FRESH(a_wait_can_be_interrupted),
        FRESH(bad_variables_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
