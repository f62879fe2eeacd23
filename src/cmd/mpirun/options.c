/* options.c - mpirun's options.  getopt cannot read them: any may have one dash
 * or two, and some take two values. */
#include <ctype.h>

#include "cmd/mpirun/line.h"
#include "common/base/alloc.h"
#include "common/format/duration.h"
#include "common/format/taskmap.h"

enum {
    NP = 'n',
    HOST = 'H',
    NPERNODE = 'N',
    EXPORT = 'x',
    HOSTFILE = FLAG_OWN,
    WDIR,
    OVERSUBSCRIBE,
    MCA,
    TAG_OUTPUT,
    STDIN,
    TIMEOUT,
    DEBUG_DAEMONS,
    TOPOLOGY,
    /* The help leaves out the rest. */
    HELP,
    SHOW_VERSION,
    IGNORED,
    REFUSED,
    DEFAULT_HOSTFILE,
    PATH,
    MAPPING,
    CPUS_PER_TASK,
    HWTCPUS,
    NO_OVERSUBSCRIBE,
    DISPLAY,
    HYDRA_HOSTS,
    HYDRA_HOSTFILE,
    PPN,
    ENV,
    GENV,
    LABEL,
    LAUNCHER,
    LAUNCHER_EXEC,
    SLURM_ALLOCATION,
};

const struct flag mpirun_flags[] = {
    {NP, "np", "N", "Run N tasks (default: one for each slot)"},
    {HOST, "host", "LIST", "Use these hosts and slots, like a:4,b:4"},
    {HOSTFILE, "hostfile", "FILE", "Use those in this file"},
    {NPERNODE, "npernode", "N", "Run N tasks on each host"},
    {OVERSUBSCRIBE, "oversubscribe", NULL, "Allow more tasks than slots"},
    {EXPORT, "export", "NAME[=VALUE]", "Set a variable for the program"},
    {WDIR, "wdir", "DIR", "Run the program in this directory"},
    {MCA, "mca", "NAME VALUE", "Set a parameter of Open MPI"},
    {TAG_OUTPUT, "tag-output", NULL, "Start each line with its task's rank"},
    {STDIN, "stdin", "RANK", "Who reads input: a rank (0), all or none"},
    {TIMEOUT, "timeout", "SECONDS", "End the job after this long"},
    {DEBUG_DAEMONS, "debug-daemons", NULL, "Show each broker as it checks in"},
    {TOPOLOGY, "topology", "SOURCE", "Simulate hosts: hwloc XML, or synthetic"},
    {0},
};

struct option {
    const char *names; /* between blanks */
    int key, nvalues;
    /* Stands in for the value, or goes around it at '@'.  For one that is
     * REFUSED, it says what to do. */
    const char *text;
};

static const struct option options[] = {
    {"np n c", NP, 1},
    {"host H", HOST, 1},
    {"hostfile machinefile", HOSTFILE, 1},
    {"default-hostfile", DEFAULT_HOSTFILE, 1},
    {"export x", EXPORT, 1},
    {"wdir wd", WDIR, 1},
    {"path", PATH, 1},
    {"mca gmca omca gomca", MCA, 2, "OMPI"},
    {"prtemca", MCA, 2, "PRTE"},
    {"pmixmca gpmixmca", MCA, 2, "PMIX"},
    {"tag-output", TAG_OUTPUT},
    {"stdin", STDIN, 1},
    {"timeout", TIMEOUT, 1},
    {"debug-daemons", DEBUG_DAEMONS},
    {"topology", TOPOLOGY, 1},
    {"help h", HELP},
    {"version V", SHOW_VERSION},

    {"map-by", FLAG_MAP_BY, 1},
    {"bind-to", FLAG_BIND_TO, 1},
    {"rank-by", FLAG_RANK_BY, 1},
    {"report-bindings display-map", FLAG_REPORT_BINDINGS},
    {"display", DISPLAY, 1},
    {"do-not-launch", FLAG_DO_NOT_LAUNCH},
    {"json", FLAG_PLACING_JSON},
    {"oversubscribe", OVERSUBSCRIBE},
    {"nooversubscribe", NO_OVERSUBSCRIBE},
    {"npernode N", NPERNODE, 1, "ppr:@:node"},
    {"npersocket", NPERNODE, 1, "ppr:@:package"},
    {"pernode", MAPPING, 0, "ppr:1:node"},
    {"ppr", MAPPING, 1, "ppr:@"},
    {"rankfile rf", MAPPING, 1, "rankfile:file=@"},
    {"byslot", MAPPING, 0, "slot"},
    {"bynode", MAPPING, 0, "node"},
    {"bycore", MAPPING, 0, "core"},
    {"bysocket", MAPPING, 0, "package"},
    {"bind-to-none", FLAG_BIND_TO, 0, "none"},
    {"bind-to-core", FLAG_BIND_TO, 0, "core"},
    {"bind-to-socket", FLAG_BIND_TO, 0, "package"},
    {"cpus-per-proc cpus-per-rank", CPUS_PER_TASK, 1},
    {"use-hwthread-cpus", HWTCPUS},

    {"hosts hostlist", HYDRA_HOSTS, 1},
    {"f", HYDRA_HOSTFILE, 1},
    {"ppn perhost", PPN, 1},
    {"env", ENV, 2},
    {"genv", GENV, 2},
    {"l prepend-rank", LABEL},
    {"launcher bootstrap", LAUNCHER, 1},
    {"launcher-exec bootstrap-exec", LAUNCHER_EXEC, 1},
    {"slurm-allocation", SLURM_ALLOCATION, 2},

    /* These ask for what is so already. */
    {"allow-run-as-root quiet q verbose v noprefix hetero-nodes genvall envall "
     "enable-mpirun-prefix-by-default disable-x",
     IGNORED},
    {"prefix genvlist envlist", IGNORED, 1},

    {"app configfile", REFUSED, 0, "join the programs with ':'"},
    {"output-filename output outfile-pattern errfile-pattern outfile errfile",
     REFUSED, 0, "flux run has --output=FILE.{{task.id}}"},
    {"merge-stderr-to-stdout", REFUSED, 0, "write 2>&1"},
    {"cpu-set cpu-list slot-list", REFUSED, 0,
     "use --rankfile, or run flux mpirun under taskset"},
    {"nolocal", REFUSED, 0, "name the other hosts"},
    {"genvnone envnone", REFUSED, 0, "run the program under env -i"},
    {"am tune", REFUSED, 0, "give each parameter with -mca"},
    {"iface", REFUSED, 0, "set the MPI's own variable for its interface"},
    {"preload-binary preload-files s", REFUSED, 0, "see flux-archive(1)"},
    {"timestamp-output xml xterm prepend-pattern enable-recovery with-ft "
     "continuous max-restarts disable-auto-cleanup ompi-server report-uri "
     "report-pid display-allocation display-topo display-devel-map debug tv "
     "debugger launch-agent runtime-options get-stack-traces rmk membind "
     "report-state-on-timeout print-all-exitcodes enable-x usize",
     REFUSED},
};

/* An option as it was given. */
struct use {
    const struct option *option;
    char *flag; /* with its dashes */
    const char *values[2];
};

static const struct option *find(const char *name)
{
    AUTO(free) char *dashed = text_replace(name, "_", "-");
    AUTO(free) char *wanted = xasprintf(" %s ", dashed);

    for (size_t i = 0; !strchr(name, ' ') && i < ARRAY_SIZE(options); i++) {
        AUTO(free) char *names = xasprintf(" %s ", options[i].names);
        if (strstr(names, wanted))
            return &options[i];
    }
    return NULL;
}

static _Noreturn void refuse_unknown(const char *flag, const char *name)
{
    AUTO(strv) struct strv names = {0};

    for (size_t i = 0; i < ARRAY_SIZE(options); i++)
        if (options[i].key != REFUSED)
            strv_split(&names, options[i].names, " ");
    const char *meant =
        strlen(name) > 2 ? text_closest(name, (const char *const *)names.items)
                         : NULL;
    if (meant)
        die("unknown option '%s': did you mean '--%s'?", flag, meant);
    die("unknown option '%s' (see 'flux mpirun --help')", flag);
}

static int read_number(const struct use *use, int least)
{
    struct error err;
    int64_t number;

    if (text_to_int(use->values[0], least, TASKMAP_MAX, &number, &err) < 0)
        die("%s: %s", use->flag, err.text);
    return (int)number;
}

/* The tasks have our variables anyway, so a bare name is only checked.  The
 * brokers may need LD_LIBRARY_PATH to start. */
static void export(struct line *line, struct env *env, const struct use *use)
{
    const char *text = use->values[0], *equals = strchr(text, '=');
    AUTO(free) char *name = xstrndup(text, strcspn(text, "="));
    const char *value = equals ? equals + 1 : use->values[1] ?: getenv(name);

    if (!*name)
        die("%s: '%s' does not start with a variable's name", use->flag, text);
    if (equals || use->values[1])
        env_set(env, name, value);
    else if (!value && !strchr(name, '*') &&
             !line->slurm_nodes) /* said already */
        complain("%s: %s is not set, so it is not passed on", use->flag, name);
    if (value && streq(name, "LD_LIBRARY_PATH"))
        strv_take(&line->start_options,
                  xasprintf("--export=%s=%s", name, value));
}

static void set_mapping(struct line *line, const struct use *use)
{
    if (use->option->key == NPERNODE)
        read_number(use, 1);
    AUTO(free) char *mapping =
        text_replace(use->option->text, "@", use->values[0] ?: "");
    if (line->mapping && !streq(line->mapping, mapping))
        die("%s and %s both say how to map; give one of them",
            line->mapping_flag, use->flag);
    free(line->mapping);
    line->mapping = STEAL(mapping);
    free(line->mapping_flag);
    line->mapping_flag = xstrdup(use->flag);
}

static void set_stdin(struct line *line, const struct use *use)
{
    line->no_stdin = streq(use->values[0], "none");
    line->stdin_rank = line->no_stdin || streq(use->values[0], "all")
                           ? -1
                           : read_number(use, 0);
}

static void set_display(struct line *line, const struct use *use)
{
    AUTO(strv) struct strv topics = {0};

    strv_split(&topics, use->values[0], ",");
    for (size_t i = 0; i < topics.count; i++)
        if (strcasecmp(topics.items[i], "map") != 0 &&
            strncasecmp(topics.items[i], "bind", strlen("bind")) != 0)
            die("%s %s is not supported (only map and bindings are)", use->flag,
                topics.items[i]);
    line_place(line, FLAG_REPORT_BINDINGS, NULL);
}

static void set_launcher(struct line *line, const struct use *use)
{
    const char *name = use->values[0];

    line->wants_ssh = streq(name, "ssh");
    if (!line->wants_ssh && !streq(name, "slurm") && !streq(name, "fork"))
        die("%s %s is not supported (only ssh, slurm and fork are)", use->flag,
            name);
}

/* Returns false unless the option is one that belongs to a program. */
static bool apply_to_segment(struct line *line, const struct use *use)
{
    struct segment *segment = &line->segments[line->count - 1];
    const char *value = use->values[0];

    switch (use->option->key) {
    case NP:
        segment->count = read_number(use, 1);
        return true;
    case HOST:
    case HYDRA_HOSTS:
        strv_add(&segment->hosts, value);
        return true;
    case HOSTFILE:
    case HYDRA_HOSTFILE:
        if (segment->hostfile)
            die("%s: a program can have only one hostfile", use->flag);
        segment->hostfile = value;
        return true;
    case WDIR:
        segment->wdir = value;
        return true;
    case EXPORT:
    case ENV:
        export(line, &segment->env, use);
        return true;
    default:
        return false;
    }
}

static void apply_to_line(struct line *line, const struct use *use)
{
    const char *value = use->values[0];
    struct error err;

    switch (use->option->key) {
    case DEFAULT_HOSTFILE:
        line->default_hostfile = value;
        break;
    case PATH:
        line->path = value;
        break;
    case GENV:
        export(line, &line->env, use);
        break;
    case MCA:
        mca_set(line, use->option->text, value, use->values[1]);
        break;
    case TAG_OUTPUT:
        line->tag_output = true;
        break;
    case LABEL:
        line->label = true;
        break;
    case STDIN:
        set_stdin(line, use);
        break;
    case TIMEOUT:
        if (duration_decode(value, &line->timeout_s, &err) < 0)
            die("%s: %s", use->flag, err.text);
        break;
    case DEBUG_DAEMONS:
        strv_add(&line->start_options, "--debug-daemons");
        break;
    case LAUNCHER:
        set_launcher(line, use);
        break;
    case LAUNCHER_EXEC:
        line->ssh = value;
        break;
    case SLURM_ALLOCATION:
        line->slurm_nodes = value;
        line->slurm_tasks = use->values[1];
        break;
    case TOPOLOGY:
        line->topology = value;
        break;
    case OVERSUBSCRIBE:
    case NO_OVERSUBSCRIBE:
        line->oversubscribe = use->option->key == OVERSUBSCRIBE;
        break;
    case NPERNODE:
    case MAPPING:
        set_mapping(line, use);
        break;
    case CPUS_PER_TASK:
        line->cpus_per_task = read_number(use, 1);
        break;
    case HWTCPUS:
        line->hwtcpus = true;
        break;
    case PPN:
        line->ppn = read_number(use, 1);
        break;
    case DISPLAY:
        set_display(line, use);
        break;
    case IGNORED:
        break;
    default:
        line_place(line, use->option->key, use->option->text ?: value);
    }
}

/* Deals with those that end the command. */
static void answer(const struct use *use, struct cli *cli)
{
    const struct option *option = use->option;

    if (option->key == REFUSED)
        die("the option %s is not supported%s%s", use->flag,
            option->text ? ": " : "", option->text ?: "");
    if (option->key == HELP)
        cli_print_help(cli);
    else if (option->key == SHOW_VERSION)
        puts("flux mpirun (Efflux) " PACKAGE_VERSION);
    else
        return;
    _exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Returns how many of the words after the option it took. */
static int take_values(struct use *use, const char *attached, char **words)
{
    int key = use->option->key, count = 0, taken = 0;

    if (attached && use->option->nvalues == 0)
        die("the option %s takes no value", use->flag);
    if (attached)
        use->values[count++] = attached;
    for (; count < use->option->nvalues; count++) {
        if (count == 1 && (key == ENV || key == GENV) &&
            strchr(use->values[0], '='))
            break;
        if (!(use->values[count] = words[taken++]))
            die("the option %s needs %s", use->flag,
                use->option->nvalues == 1 ? "a value" : "a name and a value");
    }
    return taken;
}

int options_count_values(const char *word)
{
    size_t size = strcspn(word, "=0123456789");
    AUTO(free) char *flag = xstrndup(word, size);
    const struct option *option = find(flag + strspn(flag, "-"));

    if (!option || option->nvalues == 0)
        return 0;
    return option->nvalues - (word[size] != '\0');
}

int options_read(struct line *line, struct cli *cli, char **words)
{
    const char *word = words[0];
    size_t dashes = word[1] == '-' ? 2 : 1, size = strcspn(word, "=0123456789");
    const char *attached =
        word[size] ? word + size + (word[size] == '=') : NULL;
    AUTO(free) char *flag = xstrndup(word, size);
    struct use use = {find(flag + dashes), flag};

    /* Only a count may follow without '=', as in -np4. */
    if (!use.option || (isdigit((unsigned char)word[size]) &&
                        use.option->key != NP && use.option->key != NPERNODE))
        refuse_unknown(word, flag + dashes);
    answer(&use, cli);
    int taken = take_values(&use, attached, words + 1);
    int key = use.option->key;
    if (key == HYDRA_HOSTS || key == HYDRA_HOSTFILE || key == PPN)
        line->hydra = true;
    if (!apply_to_segment(line, &use))
        apply_to_line(line, &use);
    return 1 + taken;
}
