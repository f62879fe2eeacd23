/* streams.h - what clients follow of a job: its eventlogs, output and input. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct input;

/* watch.c: eventlogs, and the other documents of a job. */

void watchers_notify(struct jobs *jobs, struct job *job);

/* claim.c.  All but the first accept NULL. */

struct claim *claim_create(struct jobs *jobs, struct msg *request);
struct claim *claim_ref(struct claim *claim);
void claim_unref(struct claim *claim);
bool claim_stands(const struct claim *claim);

/* output.c */

/* Moves a short output into the job, and ends the streams that are through. */
void output_finish(struct jobs *jobs, struct job *job);
void outputs_settle(struct jobs *jobs); /* after a claim has lapsed */
void outputs_destroy(struct jobs *jobs);

/* input.c */

void input_destroy(struct input *input); /* accepts NULL */

extern const struct handler watch_handlers[], output_handlers[],
    input_handlers[];
