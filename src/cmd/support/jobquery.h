/* jobquery.h - which jobs `flux jobs`, `pgrep` and `pkill` ask for. */
#pragma once

#include "cmd/command.h"

extern const struct flag job_query_flags[];

/* A zeroed one asks for every active job. */
struct job_query {
    bool inactive_too; /* unless there are states or results */
    int states, results;
    double since;
    json_t *tests; /* the operands of each constraint, by its name */
};

void job_query_clear(struct job_query *query);

/* Takes the option that cli_next has returned, if it is of job_query_flags. */
bool job_query_add(struct job_query *query, const struct cli *cli);

/* Reads the value of --since, or dies. */
void job_query_read_since(struct job_query *query, const char *text);

/* Takes value.  A job must match one value of each test. */
void job_query_allow(struct job_query *query, const char *test, json_t *value);

/* For a stream of deltas (format/delta.h).  Takes attrs. */
struct msg *job_query_request(const struct job_query *query, json_t *attrs,
                              int most);

/* What the broker would decide, for a job that has all of its attributes. */
bool job_query_matches_inactive(const struct job_query *query,
                                const json_t *job);

/* Calls each with the attrs of up to `most` jobs (0 for all), until it returns
 * false.  Takes attrs. */
void job_query_run(const struct job_query *query, struct cli *cli,
                   json_t *attrs, int most,
                   bool (*each)(void *arg, json_t *job), void *arg);
