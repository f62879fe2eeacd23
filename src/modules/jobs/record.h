/* record.h - jobs in the store. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct spec;

/* The request that writes the job as it is now.  A failing disk only delays its
 * answer, which is an error only if the instance ends first. */
struct msg *record_put(struct jobs *jobs, struct job *job);

/* The same for a new job, after spec_offer.  A failing disk refuses it. */
struct msg *record_offer(const struct job *job);

/* A job that the caller owns.  With no spec, it gets the row's, if any. */
struct job *record_decode(struct jobs *jobs, json_t *row, struct spec *spec,
                          struct error *err);

/* Returns -1, with err set, if the write failed.  The store has logged it. */
int record_check(struct jobs *jobs, struct msg *response, struct error *err);

/* Calls fn, now or later, with the job whose "id" is in the request.  If the
 * job is inactive, it lasts only as long as the call. */
typedef int job_fn(struct jobs *jobs, struct job *job, struct msg *request,
                   struct error *err);
int with_job(struct jobs *jobs, struct msg *request, job_fn *fn,
             struct error *err);

/* The same, but an inactive job has only its id and its log, which is cheap. */
int with_job_log(struct jobs *jobs, struct msg *request, job_fn *fn,
                 struct error *err);
