/* line.h - an mpirun command line, in Open MPI's spelling or in hydra's.
 *
 *     [OPTIONS] PROGRAM [ARGS...] [: [OPTIONS] PROGRAM [ARGS...]]...
 *
 * Reading one opens no file, so that it can still be handed to another process
 * as it was written. */
#pragma once

#include "cmd/support/placing.h"

extern const struct flag mpirun_flags[];

/* What stands between two colons. */
struct segment {
    int count; /* 0 if not given */
    struct strv argv;
    struct env env;
    const char *wdir, *hostfile;
    struct strv hosts; /* each value of --host */
};

/* Its plain pointers are into the arguments.  A zeroed one is empty. */
struct line {
    struct segment *segments;
    size_t count;
    struct env env; /* for every program */
    const char *default_hostfile, *path;

    struct request placing; /* the mapper's own options */
    /* Older ways to say --map-by: one for its start, and its qualifiers. */
    char *mapping, *mapping_flag;
    int cpus_per_task;
    bool oversubscribe, hwtcpus;
    bool hydra; /* hosts were named or filled in a way that only hydra has */
    int ppn;
    const char *topology;

    bool tag_output, label;
    int stdin_rank; /* -1 for all */
    bool no_stdin;
    double timeout_s;

    bool wants_ssh; /* even under Slurm */
    const char *ssh, *ssh_args;
    struct strv start_options; /* for a `flux start` over ssh */
    /* Set in the instance that slurm_become_instance starts. */
    const char *slurm_nodes, *slurm_tasks;
};

void line_clear(struct line *line);

/* Fills a zeroed line, or dies. */
void line_read(struct line *line, struct cli *cli);

/* Returns map_policy.h's JSON for it, with what its rankfile holds; or dies. */
json_t *line_policy(struct line *line);

/* Between line.c and the files that read a part of the line. */

/* options.c: takes the option that words starts with, for the last segment.
 * Returns how many words that was, or dies. */
int options_read(struct line *line, struct cli *cli, char **words);

/* options.c: how many of the words after this one are its values, if any. */
int options_count_values(const char *word);

/* mca.c: a parameter, which the tasks get as PROJECT_MCA_NAME; and those in
 * the environment that are meant for mpirun itself. */
void mca_set(struct line *line, const char *project, const char *name,
             const char *value);
void mca_read_environment(struct line *line);

/* Adds one of placing_flags. */
void line_place(struct line *line, int key, const char *value);
