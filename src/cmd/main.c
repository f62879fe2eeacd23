/* flux - the one command that people type. */
#include "cmd/command.h"
#include "cmd/completion.h"
#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/base/process.h"

/* As --help lists them: by purpose, with the most used first. */
#define COMMANDS(X)                                                            \
    X(start_command)                                                           \
    X(run_command)                                                             \
    X(submit_command)                                                          \
    X(bulksubmit_command)                                                      \
    X(batch_command)                                                           \
    X(alloc_command)                                                           \
    X(mpirun_command)                                                          \
    X(jobs_command)                                                            \
    X(top_command)                                                             \
    X(job_command)                                                             \
    X(watch_command)                                                           \
    X(pstree_command)                                                          \
    X(pgrep_command)                                                           \
    X(cancel_command)                                                          \
    X(pkill_command)                                                           \
    X(update_command)                                                          \
    X(resource_command)                                                        \
    X(queue_command)                                                           \
    X(uptime_command)                                                          \
    X(proxy_command)                                                           \
    X(uri_command)                                                             \
    X(shutdown_command)                                                        \
    X(exec_command)                                                            \
    X(archive_command)                                                         \
    X(kvs_command)                                                             \
    X(hostlist_command)                                                        \
    X(python_command)                                                          \
    X(env_command)                                                             \
    X(event_command)                                                           \
    X(logger_command)                                                          \
    X(dmesg_command)                                                           \
    X(config_command)                                                          \
    X(module_command)                                                          \
    X(getattr_command)                                                         \
    X(setattr_command)                                                         \
    X(lsattr_command)                                                          \
    X(overlay_command)                                                         \
    X(ping_command)                                                            \
    X(keygen_command)                                                          \
    X(broker_command)                                                          \
    X(relay_command)                                                           \
    X(mini_command)                                                            \
    X(version_command)                                                         \
    X(help_command)

#define DECLARE(name) extern const struct command name;
#define ADDRESS(name) &name,
COMMANDS(DECLARE)

/* The spelling that scripts for older Flux releases use. */
const struct command mini_command = {
    "mini", "COMMAND [ARGS...]",
    "Older spellings of run, submit and bulksubmit", .wraps = true,
    .subcommands = (const struct command *const[]){
        &run_command, &submit_command, &bulksubmit_command, NULL}};

const struct command flux_command = {
    "flux",
    "COMMAND [ARGS...]",
    "Efflux: start instances, and run jobs in them",
    {(const struct flag[]){
        {'V', "version", NULL, "The same as 'flux version'"},
        {'p', "parent", NULL, "Talk to the enclosing instance (repeatable)"},
        {'r', "root", NULL, "Talk to the outermost instance"},
        FLAG_LEFT_OUT('v', "verbose", "the commands are built in"),
        {0}}},
    .wraps = true,
    .left_out = "admin content cron dump fsck gc housekeeping jobtap modprobe "
                "multi-prog pmi restore sproc startlog",
    .subcommands = (const struct command *const[]){COMMANDS(ADDRESS) NULL}};

int main(int argc, char **argv)
{
    struct cli cli = {&flux_command, "flux", argc, argv};

    process_claim_stdio();
    alloc_tune_for_streaming();
    json_seed();
    if (argc > 1 && streq(argv[1], "--complete")) {
        completion_print(argv + 2);
        return EXIT_SUCCESS;
    }
    while (!cli.command->run) {
        int key = cli_next(&cli);
        if (key == 'p' || key == 'r') {
            AUTO(free) char *uri =
                resolve_target(key == 'p' ? ".." : "/", false);
            setenv("FLUX_URI", uri, true);
            continue;
        }
        if (key == 'V') {
            cli_descend(&cli, "version");
            continue;
        }
        if (cli.argc == 0) {
            cli_print_help(&cli);
            return EXIT_FAILURE;
        }
        cli_descend(&cli, cli.argv[0]);
    }
    int exit_code = cli.command->run(&cli);
    client_destroy(cli.client);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to standard output: %m");
    return exit_code;
}
