/* lend.h - the task of a Slurm step that only lends its PMI connection. */
#pragma once

#include "common/base/error.h"

/* Gives PMI_FD to the broker that listens at PREFIX.$SLURM_LOCALID, and returns
 * when that is done with it. */
int lend(const char *prefix, const char *timeout, struct error *err);
