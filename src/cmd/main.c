/* flux - the one command that people type. */
#include "cmd/command.h"
#include "cmd/completion.h"
#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/base/process.h"

/* The spelling that scripts for older Flux releases use. */
static const struct command mini_command = {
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
    /* As --help lists them: by purpose, with the most used first. */
    .subcommands = (const struct command *const[]){
        &start_command,      &run_command,      &submit_command,
        &bulksubmit_command, &batch_command,    &alloc_command,
        &mpirun_command,     &jobs_command,     &top_command,
        &job_command,        &watch_command,    &pstree_command,
        &pgrep_command,      &cancel_command,   &pkill_command,
        &update_command,     &resource_command, &queue_command,
        &uptime_command,     &proxy_command,    &uri_command,
        &shutdown_command,   &exec_command,     &archive_command,
        &kvs_command,        &hostlist_command, &python_command,
        &env_command,        &event_command,    &logger_command,
        &dmesg_command,      &config_command,   &module_command,
        &getattr_command,    &setattr_command,  &lsattr_command,
        &overlay_command,    &ping_command,     &keygen_command,
        &broker_command,     &relay_command,    &mini_command,
        &version_command,    &help_command,     NULL}};

int main(int argc, char **argv)
{
    struct cli cli = {&flux_command, "flux", argc, argv};

    process_claim_stdio();
    alloc_tune_for_streaming();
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
