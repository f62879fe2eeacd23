/* slurm_job.h - what an instance inside a Slurm job may use, and until when.
 *
 * Its CPUs need nothing here: Slurm binds a task to them. */
#pragma once

#include "broker/broker.h"

/* Slurm lists a task's GPUs in CUDA_VISIBLE_DEVICES, but says "none" by leaving
 * that unset, which to everyone else means "all".  This sets it. */
void slurm_job_limit_gpus(void);

/* Keeps the instance's expiration at the end of the job, or of the step if that
 * is sooner, by asking squeue now and then.  NULL if there is no such job. */
struct slurm_job *slurm_job_follow(struct broker *broker);

/* Both accept NULL.  The first is true once the end is known, or cannot be. */
bool slurm_job_is_settled(const struct slurm_job *job);
void slurm_job_destroy(struct slurm_job *job);
