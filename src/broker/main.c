/* flux-broker [-S ATTRIBUTE=VALUE]... [-c PATH] [--conf=VALUE]... [COMMAND...]
 *
 * One node of an instance.  `flux start` runs it. */
#include <getopt.h>

#include "broker/attrs.h"
#include "broker/boot/boot.h"
#include "broker/boot/launcher.h"
#include "broker/host.h"
#include "broker/lifecycle.h"
#include "broker/overlay/overlay.h"
#include "broker/program.h"
#include "broker/router.h"
#include "broker/rundir.h"
#include "broker/settings.h"
#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/text.h"

enum { FLAG_CONF = 256 };

static int parse_arguments(struct broker *broker, int argc, char **argv,
                           struct error *err)
{
    static const struct option options[] = {
        {"setattr", required_argument, NULL, 'S'},
        {"config-path", required_argument, NULL, 'c'},
        {"conf", required_argument, NULL, FLAG_CONF},
        {"verbose", optional_argument, NULL, 'v'},
        {0}};

    opterr = 0;
    for (int at = optind, key;
         (key = getopt_long(argc, argv, "+:S:c:v", options, NULL)) != -1;
         at = optind) {
        if (key == ':')
            return fail(err, "the broker option %s needs a value", argv[at]);
        if (key == '?')
            return fail(err, "unknown broker option '%s'", argv[at]);
        if (key == FLAG_CONF)
            strv_add(&broker->config_updates, optarg);
        else if (key == 'v')
            env_set_number(&broker->attrs, "log-stderr-level", LOG_INFO);
        else if (key == 'c' &&
                 attrs_set(broker, "config.path", optarg, err) < 0)
            return fail(err, "--config-path: %s", err->text);
        else if (key == 'S' && attrs_assign(broker, optarg, err) < 0)
            return -1;
    }
    broker->command = argv + optind;
    return 0;
}

/* The configuration may shape the tree, so it is read first.  But only rank 0
 * needs it to be good, and which that is shows only after the meeting. */
static int join(struct broker *broker, struct error *err)
{
    struct error unread;
    bool configured = settings_read(broker, &unread) == 0;

    if (boot_join(broker, err) < 0)
        return -1;
    return configured || broker->rank > 0 ? 0 : fail(err, "%s", unread.text);
}

static int set_up(struct broker *broker, struct error *err)
{
    if (!(broker->loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV)))
        return fail(err, "cannot make an event loop: %m");
    broker->router = router_create(broker);
    broker->host = host_create(broker);
    if (!(broker->children = children_create(broker->loop, err)) ||
        !(broker->lifecycle = lifecycle_create(broker, err)) ||
        !(broker->rundir = rundir_create(broker, err)) ||
        join(broker, err) < 0 || program_check(broker, err) < 0 ||
        host_load(broker->host, err) < 0)
        return -1;
    if (broker->rank > 0)
        return 0;
    attrs_warn_of_unknown(broker);
    return settings_start(broker, err);
}

static void tear_down(struct broker *broker)
{
    host_destroy(broker->host);
    if (broker->children)
        children_end_strays(broker->children);
    /* Only now say goodbye: rank 0 may then remove a folder that we share. */
    overlay_destroy(broker->overlay);
    rundir_destroy(broker->rundir);
    lifecycle_destroy(broker->lifecycle);
    children_destroy(broker->children);
    router_destroy(broker->router);
    env_clear(&broker->attrs);
    env_clear(&broker->assigned);
    config_clear(&broker->config);
    strv_clear(&broker->config_updates);
    if (broker->loop)
        ev_loop_destroy(broker->loop);
}

int main(int argc, char **argv)
{
    struct broker broker = {.userid = getuid(), .config = config_empty()};
    struct error err;
    int exit_code = EXIT_FAILURE;

    process_claim_stdio();
    process_raise_fd_limit();
    alloc_tune_for_streaming();
    lifecycle_block_signals();
    attrs_init(&broker);
    if (parse_arguments(&broker, argc, argv, &err) < 0) {
        /* All have the same arguments, so one complaint will do. */
        if (launcher_is_first_task())
            lifecycle_say(&broker, err.text);
    } else if (set_up(&broker, &err) == 0) {
        exit_code = lifecycle_run(broker.lifecycle);
    } else {
        if (err.code != EINTR)
            lifecycle_say(&broker, err.text);
        rundir_leave_to_others(broker.rundir);
    }
    tear_down(&broker);
    return exit_code;
}
