/* mca.c - Open MPI's parameters.  Most are for its library, in the tasks; those
 * that steer its mpirun steer this one. */
#include <strings.h>

#include "cmd/mpirun/line.h"
#include "common/base/alloc.h"

enum effect {
    LAUNCHER,
    NO_TREE,
    AGENT,
    AGENT_ARGS,
    HOSTFILE,
    OVERSUBSCRIBE,
    MAP_BY,
    BIND_TO,
};

/* As Open MPI 4 and then PRRTE name them. */
static const struct {
    const char *name;
    enum effect effect;
} parameters[] = {
    {"plm", LAUNCHER},
    {"plm_rsh_no_tree_spawn", NO_TREE},
    {"plm_rsh_agent", AGENT},
    {"orte_rsh_agent", AGENT},
    {"plm_rsh_args", AGENT_ARGS},
    {"orte_default_hostfile", HOSTFILE},
    {"rmaps_base_oversubscribe", OVERSUBSCRIBE},
    {"rmaps_base_mapping_policy", MAP_BY},
    {"hwloc_base_binding_policy", BIND_TO},
    {"plm_ssh_no_tree_spawn", NO_TREE},
    {"plm_ssh_agent", AGENT},
    {"plm_ssh_args", AGENT_ARGS},
    {"prte_default_hostfile", HOSTFILE},
    {"rmaps_default_mapping_policy", MAP_BY},
    {"hwloc_default_binding_policy", BIND_TO},
};

static bool is_true(const char *name, const char *value)
{
    static const char *const words[] = {"0",  "1",   "false",    "true",
                                        "no", "yes", "disabled", "enabled",
                                        "f",  "t"};

    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return i % 2;
    die("the MCA parameter %s must be true or false, not '%s'", name, value);
}

static void apply(struct line *line, size_t index, const char *value)
{
    const char *name = parameters[index].name;

    switch (parameters[index].effect) {
    case LAUNCHER:
        line->wants_ssh = streq(value, "rsh") || streq(value, "ssh") ||
                          (*value == '^' && strstr(value, "slurm"));
        break;
    case NO_TREE:
        if (is_true(name, value))
            strv_add(&line->start_options, "--no-tree-spawn");
        break;
    case AGENT:
        line->ssh = streq(value, "ssh : rsh") ? "ssh" : value;
        break;
    case AGENT_ARGS:
        line->ssh_args = value;
        break;
    case HOSTFILE:
        line->default_hostfile = value;
        break;
    case OVERSUBSCRIBE:
        line->oversubscribe = is_true(name, value);
        break;
    case MAP_BY:
        /* On its own it must outlast a --map-by. */
        if (strcasecmp(value, ":oversubscribe") == 0)
            line->oversubscribe = true;
        else
            line_place(line, FLAG_MAP_BY, value);
        break;
    case BIND_TO:
        line_place(line, FLAG_BIND_TO, value);
        break;
    }
}

void mca_set(struct line *line, const char *project, const char *name,
             const char *value)
{
    AUTO(free) char *variable = xasprintf("%s_MCA_%s", project, name);

    if (!*name || *name == '-' || strchr(name, '='))
        die("'%s' is not an MCA parameter (write -mca NAME VALUE)", name);
    for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
        if (!streq(name, parameters[i].name))
            continue;
        apply(line, i, value);
        if (parameters[i].effect <= NO_TREE)
            return;
    }
    env_set(&line->env, variable, value);
}

void mca_read_environment(struct line *line)
{
    for (size_t i = 0; i < ARRAY_SIZE(parameters); i++) {
        AUTO(free) char *ompi = xasprintf("OMPI_MCA_%s", parameters[i].name);
        AUTO(free) char *prte = xasprintf("PRTE_MCA_%s", parameters[i].name);
        const char *value = getenv(prte) ?: getenv(ompi);
        if (value && *value)
            apply(line, i, value);
    }
}
