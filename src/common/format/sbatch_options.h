/* sbatch_options.h - the names of sbatch's options, as of Slurm 22.05. */
#pragma once

/* What an option says, if we have the notion. */
enum sbatch_key {
    SBATCH_OTHER,
    SBATCH_NODES,
    SBATCH_TASKS,
    SBATCH_TASKS_PER_NODE,
    SBATCH_CPUS_PER_TASK,
    SBATCH_CPUS_PER_GPU,
    SBATCH_GPUS,
    SBATCH_GPUS_PER_NODE,
    SBATCH_GPUS_PER_TASK,
    SBATCH_GRES,
    SBATCH_EXCLUSIVE,
    SBATCH_TIME,
    SBATCH_NAME,
    SBATCH_PARTITION,
    SBATCH_DEPENDENCY,
    SBATCH_CHDIR,
    SBATCH_INPUT,
    SBATCH_OUTPUT,
    SBATCH_ERROR,
    SBATCH_OPEN_MODE,
    SBATCH_MEM,
    SBATCH_MEM_PER_CPU,
    SBATCH_KEY_COUNT,
};

struct sbatch_option {
    const char *name;
    char letter; /* may be 0 */
    enum sbatch_key key;
    /* An optional value is attached; a required one may be the next word. */
    enum { SBATCH_VALUE, SBATCH_OPTIONAL_VALUE, SBATCH_NO_VALUE } takes;
    const char *instead; /* for SBATCH_OTHER, what comes closest; may be NULL */
};

/* Each returns NULL if there is none.  As for sbatch, a name may be cut short
 * as long as just one option starts that way. */
const struct sbatch_option *sbatch_option_by_name(const char *name);
const struct sbatch_option *sbatch_option_by_letter(char letter);
