/* slurm.h - a line that is run inside a Slurm job. */
#pragma once

#include "cmd/mpirun/line.h"
#include "common/format/hostfile.h"

static inline bool slurm_encloses_us(void)
{
    return getenv("SLURM_JOB_ID") != NULL;
}

/* Becomes `srun flux start flux mpirun ARGUMENTS`, since srun may put rank 0 on
 * another host, and an instance hides Slurm's variables from the MPI.  Where
 * our own CPUs are all that we have, it needs no srun. */
_Noreturn void slurm_become_instance(char *const *arguments);

/* Adds the allocation's hosts and slots, if the line uses them; or dies. */
void slurm_read_hosts(struct hostfile *hosts, const struct line *line);
