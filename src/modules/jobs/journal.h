/* journal.h - the events of all jobs, as one stream. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;

/* To be called after each of a job's events. */
void journal_note(struct jobs *jobs, const struct job *job);
