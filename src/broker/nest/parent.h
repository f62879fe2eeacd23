/* parent.h - a nested broker's link to the instance that runs it as a job.
 *
 * Each broker asks for its share of the job.  Rank 0 stays connected: it
 * follows the job's time limit and its fate, posts the instance's URI, and at
 * the end hands over the records of the instance's jobs.
 *
 * The parent may be flux-core, which gives no share and keeps no records.
 *
 *     parent.share  ->  graph, cores, gpus, properties; or nothing, if the
 *                       broker must find out for itself */
#pragma once

#include "broker/broker.h"

/* Each of these accepts NULL, which is what a broker that is not nested has. */

/* The instance is ready for work. */
void parent_announce(struct parent *parent);

/* Whether a signal came from the job's shell, and so has gone to all of the
 * job's tasks.  If it has, rank 0 sends it on to the instance's jobs. */
bool parent_take_signal(struct parent *parent, int signum, pid_t sender);

/* The initial program has ended, and that ends the instance. */
void parent_note_program_end(struct parent *parent);
