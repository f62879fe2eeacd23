/* proctable.h - the host, program and pid of each task of a running job. */
#pragma once

#include "common/message/msg.h"

/* The MPIR interface fixes these names, and the layout. */
typedef struct {
    const char *host_name, *executable_name;
    int pid; /* 0, with empty names, if the task has exited */
} MPIR_PROCDESC;

/* A zeroed one is empty and valid. */
struct proctable {
    MPIR_PROCDESC *tasks; /* by rank */
    int size;
    bool held;       /* they started stopped, and wait for SIGCONT */
    json_t *answers; /* owns the names */
};

void proctable_clear(struct proctable *table);

/* For a job that has had its "start" event. */
struct msg *proctable_request(json_int_t id);

/* Fills an empty table, which on failure must still be cleared. */
int proctable_decode(struct proctable *table, struct msg *response,
                     struct error *err);
