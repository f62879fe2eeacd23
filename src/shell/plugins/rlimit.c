/* rlimit.c - the tasks' soft resource limits, from -o rlimit.NAME=VALUE.
 *
 * Nearly every job brings its submitter's, and those are mostly the node's own.
 * So only what differs is set, and that in the task's process: the shell has
 * other needs, and a next job. */
#include "common/base/text.h"
#include "shell/plugin.h"

static const char *const names[RLIM_NLIMITS + 1] = {
    [RLIMIT_AS] = "as",
    [RLIMIT_CORE] = "core",
    [RLIMIT_CPU] = "cpu",
    [RLIMIT_DATA] = "data",
    [RLIMIT_FSIZE] = "fsize",
    [RLIMIT_LOCKS] = "locks",
    [RLIMIT_MEMLOCK] = "memlock",
    [RLIMIT_MSGQUEUE] = "msgqueue",
    [RLIMIT_NICE] = "nice",
    [RLIMIT_NOFILE] = "nofile",
    [RLIMIT_NPROC] = "nproc",
    [RLIMIT_RSS] = "rss",
    [RLIMIT_RTPRIO] = "rtprio",
    [RLIMIT_RTTIME] = "rttime",
    [RLIMIT_SIGPENDING] = "sigpending",
    [RLIMIT_STACK] = "stack",
};

static struct rlimit own[RLIM_NLIMITS];

static int warm_up(struct error *err)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (getrlimit(resource, &own[resource]) < 0)
            return fail(err, "cannot read the limit %s: %m", names[resource]);
    return 0;
}

static int find_resource(const char *name, struct error *err)
{
    for (int resource = 0; names[resource]; resource++)
        if (streq(name, names[resource]))
            return resource;
    if (streq(name, "ofile"))
        return RLIMIT_NOFILE;
    const char *meant = text_closest(name, names);
    return meant
               ? fail(err, "rlimit.%s is not a limit; did you mean rlimit.%s?",
                      name, meant)
               : fail(err, "rlimit.%s is not a limit (see setrlimit(2))", name);
}

static void set_limit(struct shell *shell, int resource, rlim_t soft)
{
    struct limits *limits = &shell->limits;
    rlim_t hard = own[resource].rlim_max;
    size_t i = 0;

    if (soft > hard) {
        shell_log(shell, shell_speaks_for_job(shell) ? LOG_WARNING : LOG_DEBUG,
                  "rlimit.%s is lowered to %llu, the hard limit on %s",
                  names[resource], (unsigned long long)hard, shell->here->host);
        soft = hard;
    }
    /* Tasks do not inherit the shell's limit on descriptors. */
    if (soft == own[resource].rlim_cur && resource != RLIMIT_NOFILE)
        return;
    while (i < limits->count && limits->items[i].resource != resource)
        i++;
    limits->count += i == limits->count;
    limits->items[i].resource = resource;
    limits->items[i].value = (struct rlimit){soft, hard};
}

static int init(const struct hook_call *call, struct error *err)
{
    json_t *option = json_object_get(call->shell->options, "rlimit"), *value;
    const char *name;

    if (option && !json_is_object(option))
        return fail(err,
                    "the option rlimit needs a name (use --rlimit=NAME=VALUE)");
    json_object_foreach (option, name, value) {
        json_int_t soft = json_integer_value(value);
        int resource = find_resource(name, err);
        if (resource < 0)
            return -1;
        if (!json_is_integer(value) || soft < -1)
            return fail(err,
                        "rlimit.%s must be a whole number, or -1 for no limit",
                        name);
        set_limit(call->shell, resource,
                  soft < 0 ? RLIM_INFINITY : (rlim_t)soft);
    }
    return 0;
}

const struct plugin rlimit_plugin = {.warm_up = warm_up,
                                     .hooks = {[STAGE_INIT] = init}};
