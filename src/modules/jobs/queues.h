/* queues.h - what a job may ask of the scheduler, and when it may have it. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct queues;
struct spec;

/* Sets jobs->queues.  With a statedir, it is ready once it has read the
 * settings that an earlier instance left. */
void queues_create(struct jobs *jobs);
void queues_destroy(struct queues *queues); /* accepts NULL */
int queues_configure(struct jobs *jobs, struct error *err);
bool queues_ready(const struct jobs *jobs);

/* Gives a jobspec that is being submitted its queue, that queue's nodes and its
 * default duration, and checks it against the queue's limits. */
int queues_admit(struct jobs *jobs, json_t *jobspec, struct error *err);

/* The same for one that was admitted to another queue.  Both change nothing but
 * the keys of attributes.system itself. */
int queues_move(struct jobs *jobs, json_t *jobspec, const char *queue,
                struct error *err);

/* The payload of a sched.check, and the start of a sched.enqueue's. */
json_t *queues_request(struct jobs *jobs, const struct spec *spec);

/* Whether the job's queue is stopped. */
bool queues_hold_back(const struct jobs *jobs, const struct job *job);

/* A new array, with the name, enable and start of each. */
json_t *queues_describe(const struct jobs *jobs);

/* What the queue asks of its nodes: borrowed, and NULL if nothing. */
int queues_get_constraint(const struct jobs *jobs, const char *name,
                          json_t **constraint, struct error *err);

/* Drains a node, which gets no job meanwhile.  One that is drained already
 * keeps its reason. */
void queues_drain_node(struct jobs *jobs, int rank, const char *reason);
