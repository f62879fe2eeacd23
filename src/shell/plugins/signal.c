/* signal.c - follows the job's expiration, and warns the tasks of it.
 *
 * -o signal.signum=SIGNAL (USR1) is sent signal.timeleft=DURATION (60s) before.
 * It is sent again if the job is given more time than that. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "shell/plugin.h"

struct warning {
    struct shell *shell; /* NULL if no warning is wanted */
    int signum;
    double timeleft;
    bool started, sent;
    ev_timer timer;
};

static void on_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct warning *warning = timer->data;
    struct shell *shell = warning->shell;
    double left = shell->rset.expiration - clock_wall();
    const char *name = sigabbrev_np(warning->signum);

    if (shell->index == 0 && !shell->spawned)
        shell_log(shell, LOG_NOTICE,
                  "the job will expire in %.1fs; sending it signal %d (%s)",
                  left > 0 ? left : 0, warning->signum,
                  name ? name : strsignal(warning->signum));
    warning->sent = true;
    shell_signal(shell, warning->signum);
}

static int schedule(const struct hook_call *call, struct error *err)
{
    struct warning *warning = call->state;
    struct shell *shell = call->shell;

    warning->started |= call->stage == STAGE_START;
    if (!warning->shell || !warning->started)
        return 0;
    double delay = shell->rset.expiration - warning->timeleft - clock_wall();
    ev_timer_stop(shell->loop, &warning->timer);
    if (shell->rset.expiration == 0 || (warning->sent && delay <= 0))
        return 0;
    warning->sent = false;
    ev_now_update(shell->loop);
    ev_timer_set(&warning->timer, delay > 0 ? delay : 0, 0);
    ev_timer_start(shell->loop, &warning->timer);
    return 0;
}

static int init(const struct hook_call *call, struct error *err)
{
    struct warning *warning = call->state;
    struct shell *shell = call->shell;

    if (!shell_flag(shell, "signal"))
        return 0;
    AUTO(free) char *whole = shell_option(shell, "signal");
    AUTO(free) char *signum = shell_option(shell, "signal.signum");
    AUTO(free) char *timeleft = shell_option(shell, "signal.timeleft");
    if (*whole != '{' && !streq(whole, "1") && !streq(whole, "true"))
        return fail(err,
                    "signal=%s is not supported (use --signal=SIGNAL@TIME)",
                    whole);
    if (text_to_signal(signum ? signum : "USR1", &warning->signum, err) < 0)
        return fail(err, "signal.signum: %s", err->text);
    if (duration_decode(timeleft ? timeleft : "60", &warning->timeleft, err) <
        0)
        return fail(err, "signal.timeleft: %s", err->text);
    ev_init(&warning->timer, on_due);
    warning->timer.data = warning;
    warning->shell = shell;
    return 0;
}

static int on_expiration(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;

    if (msg_unpack(call->msg, err, "{s:F}", "expiration",
                   &shell->rset.expiration) < 0)
        return -1;
    json_object_set_new(json_object_get(shell->R, "execution"), "expiration",
                        json_real(shell->rset.expiration));
    return schedule(call, err);
}

static int cancel(const struct hook_call *call, struct error *err)
{
    struct warning *warning = call->state;

    if (warning->shell)
        ev_timer_stop(call->shell->loop, &warning->timer);
    return 0;
}

const struct plugin signal_plugin = {
    .state_size = sizeof(struct warning),
    .hooks =
        {[STAGE_INIT] = init, [STAGE_START] = schedule, [STAGE_EXIT] = cancel},
    .receives = {{"exec.expiration", on_expiration}},
};
