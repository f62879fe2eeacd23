/* jobstats.h - the line of counts that `flux jobs --stats` prints.  Both
 * functions return whether any job is active. */
#pragma once

#include "cmd/support/jobquery.h"

/* Asks the instance, and prints the whole line for the query's queues. */
bool job_stats_print(struct cli *cli, const struct job_query *query);

/* Prints just the counts in an answer to job-list.job-stats, and ends no line.
 * With queues, an object of parts of that answer, it adds those up instead. */
bool job_stats_print_counts(json_t *stats, json_t *queues);
