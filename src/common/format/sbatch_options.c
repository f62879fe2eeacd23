#include "common/format/sbatch_options.h"

#include "common/base/text.h"

/* It has those that we only warn of too, since they decide what a short name
 * means and which word is a value. */
static const struct sbatch_option options[] = {
    {"chdir", 'D', SBATCH_CHDIR},
    {"cpus-per-gpu", 0, SBATCH_CPUS_PER_GPU},
    {"cpus-per-task", 'c', SBATCH_CPUS_PER_TASK},
    {"dependency", 'd', SBATCH_DEPENDENCY},
    {"error", 'e', SBATCH_ERROR},
    {"exclusive", 0, SBATCH_EXCLUSIVE, SBATCH_OPTIONAL_VALUE},
    {"gpus", 'G', SBATCH_GPUS},
    {"gpus-per-node", 0, SBATCH_GPUS_PER_NODE},
    {"gpus-per-task", 0, SBATCH_GPUS_PER_TASK},
    {"gres", 0, SBATCH_GRES},
    {"input", 'i', SBATCH_INPUT},
    {"job-name", 'J', SBATCH_NAME},
    {"mem", 0, SBATCH_MEM},
    {"mem-per-cpu", 0, SBATCH_MEM_PER_CPU},
    {"nodes", 'N', SBATCH_NODES},
    {"ntasks", 'n', SBATCH_TASKS},
    {"ntasks-per-node", 0, SBATCH_TASKS_PER_NODE},
    {"open-mode", 0, SBATCH_OPEN_MODE},
    {"output", 'o', SBATCH_OUTPUT},
    {"partition", 'p', SBATCH_PARTITION},
    {"tasks-per-node", 0, SBATCH_TASKS_PER_NODE},
    {"time", 't', SBATCH_TIME},
    {"workdir", 0, SBATCH_CHDIR}, /* in older releases */

    {"account", 'A', .instead = "--bank"},
    {"acctg-freq"},
    {"array", 'a', .instead = "'flux submit --cc'"},
    {"batch"},
    {"bb"},
    {"bbf"},
    {"begin", 'b', .instead = "--begin-time"},
    {"cluster-constraint"},
    {"clusters", 'M'},
    {"comment"},
    {"constraint", 'C', .instead = "--requires"},
    {"container"},
    {"contiguous", .takes = SBATCH_NO_VALUE},
    {"core-spec", 'S'},
    {"cores-per-socket"},
    {"cpu-freq"},
    {"deadline"},
    {"delay-boot"},
    {"distribution", 'm', .instead = "'flux run --taskmap'"},
    {"exclude", 'x', .instead = "--requires=-host:HOSTS"},
    {"export", .instead = "--env"},
    {"export-file", .instead = "--env-file"},
    {"extra-node-info", 'B'},
    {"get-user-env", .takes = SBATCH_OPTIONAL_VALUE},
    {"gid"},
    {"gpu-bind"},
    {"gpu-freq"},
    {"gpus-per-socket"},
    {"gres-flags"},
    {"help", 'h', .takes = SBATCH_NO_VALUE},
    {"hint"},
    {"hold", 'H', .takes = SBATCH_NO_VALUE, .instead = "--urgency=hold"},
    {"ignore-pbs", .takes = SBATCH_NO_VALUE},
    {"kill-on-invalid-dep"},
    {"licenses", 'L'},
    {"mail-type"},
    {"mail-user"},
    {"mcs-label"},
    {"mem-bind"},
    {"mem-per-gpu"},
    {"mincpus"},
    {"network"},
    {"nice", .takes = SBATCH_OPTIONAL_VALUE, .instead = "--urgency"},
    {"no-kill", 'k', .takes = SBATCH_OPTIONAL_VALUE},
    {"no-requeue", .takes = SBATCH_NO_VALUE},
    {"nodefile", 'F'},
    {"nodelist", 'w', .instead = "--requires=host:HOSTS"},
    {"ntasks-per-core"},
    {"ntasks-per-gpu"},
    {"ntasks-per-socket"},
    {"overcommit", 'O', .takes = SBATCH_NO_VALUE},
    {"oversubscribe", 's', .takes = SBATCH_NO_VALUE},
    {"parsable", .takes = SBATCH_NO_VALUE},
    {"power"},
    {"prefer"},
    {"priority", .instead = "--urgency"},
    {"profile"},
    {"propagate", .takes = SBATCH_OPTIONAL_VALUE, .instead = "--rlimit"},
    {"qos", 'q'},
    {"quiet", 'Q', .takes = SBATCH_NO_VALUE, .instead = "--quiet"},
    {"reboot", .takes = SBATCH_NO_VALUE},
    {"requeue", .takes = SBATCH_NO_VALUE, .instead = "--retry"},
    {"reservation"},
    {"signal", .instead = "--signal"},
    {"sockets-per-node"},
    {"spread-job", .takes = SBATCH_NO_VALUE},
    {"switches"},
    {"test-only", .takes = SBATCH_NO_VALUE, .instead = "--dry-run"},
    {"thread-spec"},
    {"threads-per-core"},
    {"time-min"},
    {"tmp"},
    {"uid"},
    {"usage", .takes = SBATCH_NO_VALUE},
    {"use-min-nodes", .takes = SBATCH_NO_VALUE},
    {"verbose", 'v', .takes = SBATCH_NO_VALUE},
    {"version", 'V', .takes = SBATCH_NO_VALUE},
    {"wait", 'W', .takes = SBATCH_NO_VALUE, .instead = "--wait-event=clean"},
    {"wait-all-nodes"},
    {"wckey"},
    {"wrap"},
};

const struct sbatch_option *sbatch_option_by_name(const char *name)
{
    const struct sbatch_option *found = NULL;
    int count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        const char *rest = text_after(options[i].name, name);
        if (rest && !*rest)
            return &options[i];
        if (rest) {
            found = &options[i];
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

const struct sbatch_option *sbatch_option_by_letter(char letter)
{
    for (size_t i = 0; letter && i < ARRAY_SIZE(options); i++)
        if (options[i].letter == letter)
            return &options[i];
    return NULL;
}
