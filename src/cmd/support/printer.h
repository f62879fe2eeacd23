/* printer.h - writes the output of jobs and processes to our own streams.
 *
 * Writes block, and the sender gets credit only after them, so a slow reader of
 * ours slows the job. */
#pragma once

#include "common/message/client.h"

/* A zeroed one is valid. */
struct printer {
    bool label_rank, label_job;
    bool label_stream; /* labels are Open MPI's: "[1,RANK]<stdout>" */
    bool quiet;        /* do not say where streams were redirected to */
    bool interactive;  /* task 0 draws on our raw terminal; set by the job */
    bool tail;         /* of what a job printed before, show only... */
    int tail_lines;    /* ...this many */
    /* If set, is called instead of exiting when a write fails, and whatever
     * comes later for that stream is dropped. */
    void (*on_broken)(void *arg, int reason);
    void (*on_followed)(void *arg); /* optional: a job's output has ended */
    void (*on_no_input)(void *arg); /* optional: the job takes none */
    void *arg;

    struct follower *followers;
    bool broken[3];         /* by descriptor */
    char unfinished[3][48]; /* the label of a line that has not ended */
};

/* For when the client was stopped before the output had ended. */
void printer_clear(struct printer *printer);

/* With each line labelled "LABEL: ", unless label is NULL. */
void printer_write(struct printer *printer, int fd, const char *label,
                   const char *data, size_t size);

/* Prints all of a job's output, as the client's loop runs.  With many jobs at
 * once, give each a small window. */
void printer_follow(struct printer *printer, struct client *client,
                    json_int_t id, int window_bytes);
