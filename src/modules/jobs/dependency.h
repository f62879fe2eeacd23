/* dependency.h - one thing that a job waits for (RFC 26), and its description,
 * such as "after-success=f2kfq9Uw".  No clock and no I/O. */
#pragma once

#include "modules/jobs/history.h"

/* Those before BEGIN_TIME are about another job. */
enum dependency_kind {
    AFTER_START,
    AFTER_FINISH,
    AFTER_SUCCESS,
    AFTER_FAILURE,
    AFTER_EXCEPTION,
    BEGIN_TIME,
    SINGLETON,
};

struct dependency {
    enum dependency_kind kind;
    json_int_t target; /* of the AFTER_ ones */
    double time;       /* of BEGIN_TIME */
};

/* Reads a jobspec's {"scheme": ..., "value": ...}. */
int dependency_decode(struct dependency *dependency, json_t *json,
                      struct error *err);

/* The caller frees it. */
char *dependency_describe(const struct dependency *dependency);
int dependency_parse(struct dependency *dependency, const char *description,
                     struct error *err);

/* All that a dependant can ask about a job, as a set of these. */
enum fate {
    FATE_RAN = 1, /* it has had resources */
    FATE_STARTED = 2,
    FATE_ENDED = 4,
    FATE_SUCCEEDED = 8,
    FATE_EXCEPTION = 16,
    FATE_UNKNOWN = 32, /* there is no such job */
    FATE_PURGED = 64,  /* it satisfied its dependants, and is forgotten */
};

int fate_of(const struct history *history);

/* For the AFTER_ ones: 1 if it is met, 0 if it may yet be, and -1 if never. */
int dependency_judge(const struct dependency *dependency, int fate,
                     struct error *err);
