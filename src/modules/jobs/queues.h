/* queues.h - what a job may ask of the scheduler. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct spec;

/* Checks a jobspec that is being submitted, before it is decoded. */
int queues_admit(struct jobs *jobs, json_t *jobspec, struct error *err);

/* The payload of a sched.check, and the start of a sched.enqueue's. */
json_t *queues_request(struct jobs *jobs, const struct spec *spec);
