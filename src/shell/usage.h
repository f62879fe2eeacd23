/* usage.h - what a job's processes have used. */
#pragma once

#include <sys/resource.h>

#include "common/message/exec.h"

struct exec_result usage_to_result(const struct rusage *usage);

/* Linux starts a program's peak memory at that of the process that started it.
 * So a shell that has grown calls this between jobs, or the next job's tasks
 * would be charged for it. */
void usage_forget_own_peak(void);
