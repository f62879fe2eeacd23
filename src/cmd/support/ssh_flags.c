#include "cmd/support/ssh_flags.h"

#include "cmd/support/known_hosts.h"
#include "cmd/support/this_host.h"
#include "common/base/alloc.h"
#include "common/base/env.h"
#include "common/base/process.h"

enum {
    FLAG_HOSTFILE = FLAG_SSH_FIRST,
    FLAG_HOSTS,
    FLAG_FLAT,
    FLAG_SSH,
    FLAG_DEBUG,
    FLAG_TIMEOUT,
};

#define DEFAULT_TIMEOUT_S 60

const struct flag ssh_flags[] = {
    {FLAG_HOSTFILE, "hostfile", "FILE", "Start a broker on each host, by ssh"},
    {FLAG_HOSTS, "hosts", "HOSTLIST", "The same, for hosts like node[0-7]"},
    {FLAG_FLAT, "no-tree-spawn", NULL, "Run every ssh from this host"},
    {FLAG_SSH, "ssh", "COMMAND", "Use this in place of ssh"},
    {'x', "export", "NAME[=VALUE]", "Set a variable for every broker"},
    {FLAG_DEBUG, "debug-daemons", NULL, "Show each broker as it checks in"},
    {FLAG_TIMEOUT, "launch-timeout", "TIME",
     "Give up on hosts after this (default: 60s)"},
    {0},
};

void ssh_request_clear(struct ssh_request *request)
{
    hostfile_clear(&request->hosts);
    launch_plan_clear(&request->plan);
}

static void add_variable(struct launch_plan *plan, const char *text)
{
    if (!*text || *text == '=')
        die("-x: '%s' must be NAME or NAME=VALUE", text);
    if (strchr(text, '='))
        strv_add(&plan->variables, text);
    else if (getenv(text))
        strv_take(&plan->variables, env_entry(text, getenv(text)));
    else
        complain("-x: %s is not set, so it is not passed on", text);
}

static void add_hosts(struct ssh_request *request, struct cli *cli, int key)
{
    struct error err;

    if (request->named_by && request->named_by != cli->flag->name)
        die("give either --hostfile or --hosts, not both");
    request->named_by = cli->flag->name;
    if (key == FLAG_HOSTFILE)
        check(hostfile_read(&request->hosts, cli->value, &err), &err);
    else if (hostfile_read_list(&request->hosts, cli->value, &err) < 0)
        die("--hosts: %s", err.text);
}

void ssh_request_read(struct ssh_request *request, struct cli *cli, int key)
{
    if (key == FLAG_HOSTFILE || key == FLAG_HOSTS) {
        add_hosts(request, cli, key);
        return;
    }
    request->other = cli->flag->name;
    if (key == FLAG_FLAT)
        request->plan.flat = true;
    else if (key == FLAG_SSH)
        request->ssh = cli->value;
    else if (key == 'x')
        add_variable(&request->plan, cli->value);
    else if (key == FLAG_DEBUG)
        request->plan.verbose = true;
    else if ((request->timeout_s = cli_duration(cli)) == 0)
        die("--launch-timeout: the time must be more than zero");
}

/* The loader reads LD_LIBRARY_PATH before a broker can set it. */
static void set_variables(struct launch_plan *plan)
{
    for (size_t i = 0; i < plan->variables.count; i++) {
        char *entry = plan->variables.items[i];
        AUTO(free) char *name = xstrndup(entry, strcspn(entry, "="));
        setenv(name, entry + strlen(name) + 1, true);
        if (streq(name, "LD_LIBRARY_PATH"))
            strv_extend(&plan->program,
                        (char *[]){"/usr/bin/env", entry, NULL});
    }
}

static void list_hosts(struct ssh_request *request)
{
    hostfile_merge(&request->hosts);
    for (size_t i = 0; i < request->hosts.count; i++) {
        const char *host = request->hosts.entries[i].name;
        bool needs_ssh = i > 0 || !this_host_is(host);
        AUTO(free) char *name =
            needs_ssh ? known_hosts_name(request->ssh, host) : NULL;

        strv_add(&request->plan.hosts, name ?: host);
        if (name) /* another host's ssh may have other keys on record */
            request->plan.flat = true;
    }
}

void ssh_request_finish(struct ssh_request *request, const struct strv *program,
                        const struct strv *arguments)
{
    struct launch_plan *plan = &request->plan;
    struct error err;

    if (!request->ssh)
        request->ssh = getenv_or("FLUX_SSH", "ssh");
    if (request->timeout_s == 0)
        request->timeout_s = DEFAULT_TIMEOUT_S;
    if (process_split_command(&plan->ssh, request->ssh, &err) < 0)
        die("--ssh: %s", err.text);
    list_hosts(request);
    set_variables(plan);
    if (getenv("FLUX_CONF_DIR")) /* rank 0 may be on another host */
        add_variable(plan, "FLUX_CONF_DIR");
    strv_extend(&plan->program, program->items);
    for (size_t i = 0; i < plan->program.count; i++)
        if (strchr(plan->program.items[i], '\n'))
            die("'%s' cannot be sent over ssh, since it has a newline",
                plan->program.items[i]);
    strv_extend(&plan->arguments, arguments->items);
    plan->fanout = 1;
    if (!(plan->cwd = get_current_dir_name()))
        plan->cwd = xstrdup("");
}
