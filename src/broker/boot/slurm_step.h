/* slurm_step.h - PMI for the tasks of an srun that gave them none.
 *
 * Task 0 starts a second step with --mpi=pmi2, laid out like the first, and
 * each of its tasks lends its connection to one broker.  The brokers thus stay
 * the tasks that the user asked for, with their CPUs, GPUs, terminal and
 * signals, and their keys travel by Slurm's own authenticated messages. */
#pragma once

#include "broker/boot/session.h"

/* Sets session->pmi. */
int slurm_step_open(struct session *session, struct error *err);
