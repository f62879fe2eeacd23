/* env_rules.h - a job's environment, as the rules of --env shape it. */
#pragma once

#include "common/base/env.h"
#include "common/base/error.h"

/* A zeroed one is empty and valid. */
struct job_env {
    struct env values;
    struct env templates; /* values with {{tags}}, for the job's shells */
};

/* Starts as the user's own environment. */
void job_env_load(struct job_env *env);
void job_env_clear(struct job_env *env);

/* A rule is -PATTERN, ^FILE, NAME=VALUE or PATTERN. */
int job_env_apply(struct job_env *env, const char *rule, struct error *err);
