#include "cmd/mpirun/layout.h"

static int run(struct cli *cli)
{
    AUTO(line) struct line line = {0};
    AUTO(groups) struct groups groups = {0};
    AUTO(cluster) struct cluster cluster = {0};
    AUTO(layout) struct layout layout = {0};
    AUTO(strv) struct strv names = {0};
    struct error err;

    line_read(&line, cli);
    if (!request_value(&line.placing, FLAG_DO_NOT_LAUNCH))
        die("only --do-not-launch is supported");
    AUTO(json) json_t *policy = line_policy(&line);
    groups_read(&groups, &line, &(struct hostfile){0}, policy);
    groups_list_hosts(&groups, &names);
    check(cluster_imagine(&cluster, &names, line.topology, &err), &err);
    check(layout_make(&layout, &line, &groups, &cluster, policy, &err), &err);
    placing_print(&line.placing, &layout.placement);
    return 0;
}

const struct command mpirun_command = {
    "mpirun",
    "PROGRAM [ARGS...] [: [OPTIONS] PROGRAM [ARGS...]]...",
    "Run an mpirun command line, with or without an instance",
    {mpirun_flags, placing_flags},
    .wraps = true,
    .run = run};
