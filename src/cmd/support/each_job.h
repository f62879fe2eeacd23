/* each_job.h - one request for each job that the command line names. */
#pragma once

#include "cmd/command.h"

/* The operands as ids; it dies before anything is done if one is malformed. */
json_t *read_job_ids(const struct cli *cli);

/* Sends json with each "id", reports every error, and returns the exit code. */
int call_for_each_job(struct cli *cli, const char *topic, json_t *json);
