#include "common/launch/starter.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/lines.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/launch/line.h"

/* All that the remote login shell ever sees, and the same to sh, csh and fish.
 * The broker's command follows on standard input, a word a line. */
#define REMOTE_COMMAND                                                         \
    "exec /bin/sh -c 'while IFS= read -r word && test -n \"$word\"; "          \
    "do set -- \"$@\" \"$word\"; done; exec \"$@\"'"

/* So that ssh gives up, and says why, before the launch does. */
#define CONNECT_MARGIN_S 1.0
#define LAST_WORDS_S 1.0

enum { KEPT_BYTES = 600 }; /* of what ssh prints, the end */

struct session {
    struct starter *starter;
    int rank;
    pid_t pid; /* 0 once it has been reaped */
    bool remote, greeted, checked_in, hung_up;
    struct launch_line line;
    struct lines errors;
    struct buffer kept;
    struct session *prev, *next;
};

struct starter {
    struct ev_loop *loop;
    struct children *children;
    const struct launch_plan *plan;
    double deadline; /* on the steady clock */
    bool dealt;
    struct session *sessions;
    starter_fn *callback;
    void *arg;
};

/* Takes value. */
static void report(struct session *session, const char *key, json_t *value)
{
    AUTO(json) json_t *json =
        xpack("{s:i s:o}", "rank", session->rank, key, value);
    session->starter->callback(session->starter->arg, json);
}

static double seconds_left(const struct starter *starter)
{
    return starter->deadline - clock_steady();
}

static void hang_up(struct session *session)
{
    if (session->hung_up)
        return;
    session->hung_up = true;
    launch_line_hang_up(&session->line);
    if (session->remote && !session->greeted && session->pid > 0)
        kill(-session->pid, SIGTERM); /* it may still be trying to connect */
}

static void answer_hello(struct session *session, json_t *hello)
{
    const struct starter *starter = session->starter;
    AUTO(free) char *version = json_to_plain(hello);

    session->greeted = true;
    if (streq(version, PACKAGE_VERSION)) {
        launch_line_send(
            &session->line,
            xpack("{s:o s:i s:f}", "plan", launch_plan_encode(starter->plan),
                  "rank", session->rank, "seconds", seconds_left(starter)));
        return;
    }
    AUTO(free) char *why =
        xasprintf("it has Efflux %s, not " PACKAGE_VERSION, version);
    report(session, "failure", json_text(why));
    hang_up(session);
}

static void on_message(void *arg, json_t *message)
{
    struct session *session = arg;
    json_t *hello = json_object_get(message, "hello");

    if (hello) {
        answer_hello(session, hello);
    } else if (message) {
        session->checked_in = true;
        buffer_clear(&session->kept);
        session->starter->callback(session->starter->arg, message);
    }
}

/* Until a broker checks in, it is kept to explain a failure. */
static void on_errors(void *arg, const char *data, size_t size)
{
    struct session *session = arg;
    AUTO(free) char *text = xstrndup(data ? data : "", size);
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, text, "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        if (session->checked_in || session->starter->plan->verbose)
            report(session, "said", json_text(lines.items[i]));
        if (!session->checked_in)
            buffer_printf(&session->kept, "%s%s", session->kept.size ? " " : "",
                          lines.items[i]);
    }
    if (session->kept.size > KEPT_BYTES)
        buffer_consume(&session->kept, session->kept.size - KEPT_BYTES);
}

static char *explain_end(struct session *session, int wait_status)
{
    AUTO(free) char *how = process_describe_end(wait_status);

    if (session->kept.size > 0)
        return buffer_finish(&session->kept);
    return xasprintf("%s %s",
                     session->remote ? session->starter->plan->ssh.items[0]
                                     : "the broker",
                     how);
}

static void on_reaped(void *arg, int wait_status)
{
    struct session *session = arg;

    session->pid = 0;
    launch_line_drain(&session->line);
    launch_line_close(&session->line);
    lines_finish(&session->errors);
    /* A broker here has said why it exits, and a dismissed one did not fail. */
    bool failed = session->remote ? wait_status != 0 || !session->starter->dealt
                                  : WIFSIGNALED(wait_status);
    if (failed && !session->hung_up) {
        AUTO(free) char *why = explain_end(session, wait_status);
        report(session, "failure", json_text(why));
    }
    report(session, "ended", json_integer(process_exit_code(wait_status)));
}

/* Returns the broker's end of the line. */
static int open_line(struct session *session, struct error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(err, "cannot make a socket: %m");
    launch_line_open(&session->line, session->starter->loop, ends[0], ends[0],
                     on_message, session);
    return ends[1];
}

static int run(struct session *session, struct spawn spawn, struct error *err)
{
    pid_t pid = process_spawn(&spawn, err);

    if (pid < 0)
        return fail(err, "cannot run %s", err->text);
    session->pid = pid;
    children_watch(session->starter->children, pid, on_reaped, session);
    return 0;
}

/* OpenSSH takes the first of each option, so the user's own win. */
static void build_ssh(const struct session *session, struct strv *argv)
{
    const struct launch_plan *plan = session->starter->plan;
    double patience = seconds_left(session->starter) - CONNECT_MARGIN_S;

    strv_extend(argv, plan->ssh.items);
    if (streq(basename(argv->items[0]), "ssh")) {
        strv_split(
            argv, "-T -oForwardX11=no -oBatchMode=yes -oServerAliveInterval=10",
            " ");
        strv_take(argv, xasprintf("-oConnectTimeout=%d",
                                  (int)MIN(MAX(patience, 1), 3600)));
    }
    strv_add(argv, plan->hosts.items[session->rank]);
    strv_add(argv, REMOTE_COMMAND);
}

/* In a session of its own, ssh neither prompts nor hears a Ctrl-C. */
static int run_ssh(struct session *session, struct error *err)
{
    struct starter *starter = session->starter;
    AUTO(strv) struct strv argv = {0};
    AUTO(fd) int line = open_line(session, err);
    if (line < 0)
        return -1;
    AUTO(fd) int errors = lines_open(&session->errors, starter->loop,
                                     LINES_IDLE_SHARED, on_errors, session);
    if (errors < 0)
        return fail(err, "cannot make a pipe: %m");

    AUTO(free) char *words = strv_join(&starter->plan->program, "\n");
    launch_line_send_text(&session->line, words);
    launch_line_send_text(&session->line, "--launch-fd=0\n");
    build_ssh(session, &argv);
    return run(session,
               (struct spawn){.argv = argv.items,
                              .stdio = {line, line, errors},
                              .new_session = true,
                              .death_signal = SIGTERM},
               err);
}

static struct session *add_session(struct starter *starter, int rank)
{
    struct session *session = xmalloc(sizeof(*session));

    *session = (struct session){.starter = starter, .rank = rank};
    DL_APPEND(starter->sessions, session);
    return session;
}

void starter_start(struct starter *starter, int rank)
{
    struct session *session = add_session(starter, rank);
    struct error err;

    session->remote = true;
    if (run_ssh(session, &err) < 0)
        report(session, "failure", json_text(err.text));
}

pid_t starter_start_here(struct starter *starter, char *const *command,
                         struct error *err)
{
    struct session *session = add_session(starter, 0);
    AUTO(strv) struct strv argv = {0};
    AUTO(fd) int line = open_line(session, err);

    if (line < 0)
        return -1;
    strv_extend(&argv, starter->plan->program.items);
    strv_take(&argv, xasprintf("--launch-fd=%d", line));
    strv_add(&argv, "--");
    strv_extend(&argv, command);
    if (run(session, (struct spawn){.argv = argv.items, .inherit_fd = line},
            err) < 0)
        return -1;
    return session->pid;
}

static json_t *share_of(const struct launch_plan *plan, json_t *cards, int rank)
{
    json_t *share = json_object(), *card;
    const char *key;

    json_object_foreach (cards, key, card) {
        int other = (int)strtol(key, NULL, 10);
        if (launch_plan_is_under(plan, other, rank) ||
            launch_plan_is_under(plan, rank, other))
            json_object_set(share, key, card);
    }
    return share;
}

void starter_deal(struct starter *starter, json_t *cards)
{
    struct session *session;

    starter->dealt = true;
    DL_FOREACH (starter->sessions, session)
        launch_line_send(&session->line,
                         xpack("{s:o}", "cards",
                               share_of(starter->plan, cards, session->rank)));
}

void starter_hang_up(struct starter *starter, int first_rank)
{
    struct session *session;

    DL_FOREACH (starter->sessions, session)
        if (session->rank >= first_rank)
            hang_up(session);
}

struct starter *starter_create(struct ev_loop *loop, struct children *children,
                               const struct launch_plan *plan, double seconds,
                               starter_fn *callback, void *arg)
{
    struct starter *starter = xmalloc(sizeof(*starter));

    *starter = (struct starter){.loop = loop,
                                .children = children,
                                .plan = plan,
                                .deadline = clock_steady() + seconds,
                                .callback = callback,
                                .arg = arg};
    return starter;
}

/* A broker holds its standard error until it has cleaned up, or has let go. */
static void hear_out(struct session *session, double deadline)
{
    int wait_ms = (int)MAX((deadline - clock_steady()) * 1e3, 0);

    if (session->greeted && session->errors.loop)
        poll(&(struct pollfd){.fd = session->errors.reader.fd}, 1, wait_ms);
    launch_line_drain(&session->line);
    lines_finish(&session->errors);
}

void starter_destroy(struct starter *starter)
{
    double deadline = clock_steady() + LAST_WORDS_S;
    struct session *session, *next;

    if (!starter)
        return;
    starter_hang_up(starter, 0);
    DL_FOREACH (starter->sessions, session)
        hear_out(session, deadline);
    DL_FOREACH_SAFE (starter->sessions, session, next) {
        if (session->pid > 0)
            children_unwatch(starter->children, session->pid);
        launch_line_close(&session->line);
        buffer_clear(&session->kept);
        free(session);
    }
    free(starter);
}
