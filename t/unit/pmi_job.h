/* pmi_job.h - four processes on two PMI servers: ranks 0 and 1 on the first,
 * and 2 and 3 on the second, which was spawned and has an owner that provides
 * services.  That owner only writes down what it is told, in `reports`. */
#pragma once

#include "check.h"

#include <sys/socket.h>

#include "common/base/buffer.h"
#include "common/pmi/server.h"

static struct ev_loop *loop;
static struct pmi_server *servers[2];
static int fds[4], servers_waiting;
static struct buffer all_puts, reports;

#define assert_reported(expected) assert_text(buffer_finish(&reports), expected)

static void on_barrier(void *arg, struct blob *puts)
{
    buffer_append(&all_puts, puts->data, puts->size);
    blob_unref(puts);
    if (++servers_waiting % ARRAY_SIZE(servers) != 0)
        return;
    AUTO(blob) struct blob *joined = blob_create(all_puts.data, all_puts.size);
    buffer_clear(&all_puts);
    FOREACH (server, servers)
        pmi_server_release(*server, joined);
}

static void on_abort(void *arg, int rank, int code, const char *message)
{
    buffer_printf(&reports, "%d aborted with %d: %s", rank, code,
                  message ? message : "-");
}

static void on_broken(void *arg, int rank, const char *why)
{
    buffer_printf(&reports, "%d broke: %s", rank, why);
}

static void on_began(void *arg, int index)
{
    buffer_printf(&reports, "%d began;", index);
}

static void on_entered(void *arg, int index)
{
    buffer_printf(&reports, "%d entered;", index);
}

static void on_publish(void *arg, int index, const char *service,
                       const char *port)
{
    buffer_printf(&reports, "%d publishes <%s> <%s>", index, service, port);
}

static void on_unpublish(void *arg, int index, const char *service)
{
    buffer_printf(&reports, "%d unpublishes <%s>", index, service);
    pmi_server_answer(servers[1], index, NULL, NULL);
}

static void on_lookup(void *arg, int index, const char *service)
{
    buffer_printf(&reports, "%d looks up <%s>", index, service);
}

static void report_list(const struct strv *list)
{
    AUTO(free) char *text = strv_join(list, "|");
    buffer_printf(&reports, "<%s>", text);
}

static void on_spawn(void *arg, int index, const struct pmi_spawn *spawn)
{
    report_list(&spawn->keys.vars);
    for (size_t i = 0; i < spawn->napps; i++) {
        buffer_printf(&reports, " %d of ", spawn->apps[i].count);
        report_list(&spawn->apps[i].argv);
        report_list(&spawn->apps[i].info.vars);
    }
}

static int set_up(void **state)
{
    static const struct pmi_server_ops plain = {on_barrier, on_abort,
                                                on_broken};
    static const struct pmi_server_ops full = {on_barrier,
                                               on_abort,
                                               on_broken,
                                               on_began,
                                               on_entered,
                                               .publish = on_publish,
                                               .unpublish = on_unpublish,
                                               .lookup = on_lookup,
                                               .spawn = on_spawn};
    AUTO(env) struct env env = {0};

    loop = ev_loop_new(0);
    servers_waiting = 0;
    servers[0] = pmi_server_create(
        loop, &(struct pmi_server_config){"job", 4, 2, &plain});
    servers[1] =
        pmi_server_create(loop, &(struct pmi_server_config){"job", 4, 2, &full,
                                                            .parent = "elder"});
    for (int rank = 0; rank < 4; rank++) {
        assert_ok(fds[rank] = pmi_server_connect(servers[rank / 2], rank,
                                                 rank / 3, &env, &err));
        assert_int_equal(env_get(&env, "PMI_SPAWNED") != NULL, rank / 2);
    }
    return 0;
}

static int tear_down(void **state)
{
    FOREACH (fd, fds)
        auto_fd(fd);
    FOREACH (server, servers)
        pmi_server_destroy(*server);
    buffer_clear(&all_puts);
    buffer_clear(&reports);
    ev_loop_destroy(loop);
    return 0;
}

/* Runs the servers until they have read it all, or have hung up. */
static void tell(int rank, const char *data, size_t size)
{
    for (size_t piece; size > 0; data += piece, size -= piece) {
        piece = size < 4096 ? size : 4096;
        if (send(fds[rank], data, piece, MSG_NOSIGNAL) < 0)
            return;
        ev_run(loop, EVRUN_NOWAIT);
    }
}

/* What has come, without a last newline; valid until the next call. */
static const char *response(int rank)
{
    static char text[4 * PMI_VALUE_MAX];
    ssize_t size = recv(fds[rank], text, sizeof(text) - 1, MSG_DONTWAIT);

    if (size <= 0)
        return size < 0 && errno == EAGAIN ? "(nothing)" : "(closed)";
    text[size - (text[size - 1] == '\n')] = '\0';
    return text;
}

/* In PMI-1. */
static const char *ask(int rank, const char *request)
{
    AUTO(free) char *line = xasprintf("%s\n", request);

    tell(rank, line, strlen(line));
    return response(rank);
}
