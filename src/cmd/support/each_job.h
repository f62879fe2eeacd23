/* each_job.h - requests about the jobs that the command line selects. */
#pragma once

#include "cmd/command.h"

/* The operands as ids; it dies before anything is done if one is malformed. */
json_t *read_job_ids(const struct cli *cli);

/* Sends json with each "id", reports every error, and returns the exit code. */
int call_for_each_job(struct cli *cli, const char *topic, json_t *json);

/* Each reads an option's value, or dies.  The user may be "all". */
int read_job_states(const char *list);
json_int_t read_job_user(const char *name);

/* Takes json.  Sends it for all of a user's jobs, and returns how many that
 * is; or with dry_run, only counts them. */
int call_for_all_jobs(struct cli *cli, const char *topic, json_t *json,
                      json_int_t userid, bool dry_run);

/* For the commands that only count unless they get --force. */
extern const struct flag all_jobs_flags[];
void report_all_jobs(const char *done, int count, bool forced);
