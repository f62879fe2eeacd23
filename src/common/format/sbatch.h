/* sbatch.h - a Slurm script's #SBATCH lines, in the terms of `flux batch`.
 *
 * Errors and warnings start with "LINE: ". */
#pragma once

#include <stdbool.h>

#include "common/format/directives.h"
#include "common/format/sbatch_options.h"

/* A zeroed one is empty and valid. */
struct sbatch {
    bool found; /* the script has such lines */
    /* The last of each option that we have the notion of. */
    struct sbatch_setting {
        const struct sbatch_option *option; /* NULL if it was not given */
        char *value;
        int line;
    } settings[SBATCH_KEY_COUNT];
    struct strv warnings; /* of whatever has no effect */
};

void sbatch_clear(struct sbatch *sbatch);
#define auto_sbatch sbatch_clear

int sbatch_decode(struct sbatch *sbatch, const char *script, struct error *err);

/* Adds an option of `flux batch` for each setting that is not about size.  user
 * stands for %u. */
int sbatch_translate(struct sbatch *sbatch, const char *user,
                     struct directives *options, struct error *err);

/* -N, -n, -c, -g and -x.  0 is "not given", except for gpus, where it is -1. */
struct sbatch_size {
    int nodes, slots, cores, gpus;
    bool exclusive;
};

/* Fills in what size does not give, from the settings and Slurm's defaults. */
int sbatch_complete_size(struct sbatch *sbatch, struct sbatch_size *size,
                         struct error *err);

/* Each says something of a setting that was given.  The second returns -1. */
void sbatch_warn(struct sbatch *sbatch, enum sbatch_key key, const char *format,
                 ...) PRINTF(3);
int sbatch_fail(const struct sbatch *sbatch, enum sbatch_key key,
                struct error *err, const char *text);
