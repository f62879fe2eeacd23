/* test_instance.h - starts several brokers on this host, serves them PMI so
 * that they can meet, and sees that nothing is left of them. */
#pragma once

#include <stdbool.h>

#include "common/base/strv.h"

struct test_instance {
    int size;
    struct strv program;   /* the broker, after any wrapper */
    struct strv arguments; /* for each broker */
    char **command;
    struct strv hosts; /* by rank; may be empty */
    bool leader_only;  /* only rank 0's exit counts */
    double exit_timeout;
    bool verbose, no_exec;
};

/* Returns the exit code. */
int test_instance_run(const struct test_instance *plan);
