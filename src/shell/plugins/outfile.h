/* outfile.h - a job's output files, for the plugin that reads the tasks. */
#pragma once

#include "shell/shell.h"

/* Returns false if the record's stream does not go to a file. */
bool outfiles_write(struct outfiles *files, const struct task *task,
                    struct output_record record);

/* Whether the shell that writes for us is too far behind. */
bool outfiles_backed_up(const struct outfiles *files);

/* For an exec.written. */
void outfiles_acknowledge(struct outfiles *files, int64_t offset);
