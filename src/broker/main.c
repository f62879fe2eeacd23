/* flux-broker [-S ATTRIBUTE=VALUE]... [-c PATH] [--conf=VALUE]... [COMMAND...]
 *
 * One node of an instance.  `flux start` runs it. */
#include <getopt.h>
#if HAVE_DECL_MI_OPTION_SEGMENT_DECOMMIT_DELAY
#include <mimalloc.h>
#endif

#include "broker/attrs.h"
#include "broker/boot/boot.h"
#include "broker/boot/launcher.h"
#include "broker/boot/ssh.h"
#include "broker/host.h"
#include "broker/lifecycle.h"
#include "broker/overlay/overlay.h"
#include "broker/program.h"
#include "broker/router.h"
#include "broker/rundir.h"
#include "broker/settings.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/text.h"

enum { FLAG_CONF = 256 };

/* `flux start --hosts` puts this first, and sends the other options there. */
#define LAUNCH_OPTION "--launch-fd="

static int parse_arguments(struct broker *broker, int argc, char **argv,
                           struct error *err)
{
    static const struct option options[] = {
        {"setattr", required_argument, NULL, 'S'},
        {"config-path", required_argument, NULL, 'c'},
        {"conf", required_argument, NULL, FLAG_CONF},
        {"verbose", optional_argument, NULL, 'v'},
        {0}};

    opterr = optind = 0;
    for (int at = 1, key;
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

static int await_arguments(struct broker *broker, const char *fd_text,
                           struct error *err)
{
    AUTO(strv) struct strv argv = {0};
    char *const *command = broker->command;
    int64_t fd;

    strv_add(&argv, "flux-broker");
    if (text_to_int(fd_text, 0, INT32_MAX, &fd, err) < 0 ||
        ssh_open(broker, (int)fd, &argv, err) < 0 ||
        parse_arguments(broker, (int)argv.count, argv.items, err) < 0)
        return -1;
    broker->command = command;
    return 0;
}

static int set_up(struct broker *broker, const char *launch_fd,
                  struct error *err)
{
    if (!(broker->loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV)))
        return fail(err, "cannot make an event loop: %m");
    if (launch_fd && await_arguments(broker, launch_fd, err) < 0)
        return -1;
    broker->router = router_create(broker);
    broker->host = host_create(broker);
    if (!(broker->children = children_create(broker->loop, err)) ||
        !(broker->lifecycle = lifecycle_create(broker, err)) ||
        !(broker->rundir = rundir_create(broker, err)) ||
        boot_join(broker, err) < 0 || program_check(broker, err) < 0 ||
        host_load(broker->host, err) < 0)
        return -1;
    if (broker->rank > 0)
        return 0;
    attrs_warn_of_unknown(broker);
    return settings_start(broker, err);
}

static void tear_down(struct broker *broker)
{
    ssh_close(broker->ssh);
    host_destroy(broker->host);
    /* One may be the warm shell of an earlier life, with its jobs. */
    if (broker->children && !broker->restarting)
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
    const char *launch_fd =
        argc > 1 ? text_after(argv[1], LAUNCH_OPTION) : NULL;
    struct error err;
    int exit_code = EXIT_FAILURE;

    process_claim_stdio();
    process_raise_fd_limit();
    process_ask_for_short_turns();
    alloc_tune_for_streaming();
#if HAVE_DECL_MI_OPTION_SEGMENT_DECOMMIT_DELAY
    /* Or a huge message's buffers would outlast it, beyond our limits. */
    mi_option_set(mi_option_segment_decommit_delay, 0);
#endif
    lifecycle_block_signals();
    attrs_init(&broker);
    int skipped = launch_fd != NULL;
    if (parse_arguments(&broker, argc - skipped, argv + skipped, &err) < 0) {
        /* All have the same arguments, so one complaint will do. */
        if (launcher_is_first_task())
            lifecycle_say(&broker, err.text);
    } else if (set_up(&broker, launch_fd, &err) == 0) {
        exit_code = lifecycle_run(broker.lifecycle);
    } else {
        if (err.code != EINTR)
            lifecycle_say(&broker, err.text);
        else if (broker.on_its_own) /* it was told to stop waiting */
            exit_code = EXIT_SUCCESS;
        rundir_leave_to_others(broker.rundir);
    }
    tear_down(&broker);
    if (broker.restarting) {
        AUTO(free) char *program = install_path(INSTALL_BROKER);
        execv(program, argv);
        fprintf(stderr, "flux-broker: cannot restart as %s: %m\n", program);
        return EXIT_FAILURE;
    }
    return exit_code;
}
