/* request.h - a command line that asks for a job.  Its options are kept as they
 * were given, since an ensemble reads them anew with each substitution. */
#pragma once

#include "cmd/support/draft.h"
#include "cmd/support/sizes.h"

/* A zeroed one is empty and valid. */
struct request {
    struct given {
        const struct flag *flag;
        char *value; /* "" if it takes none */
    } * given;
    size_t count;
    struct strv argv;
    double time; /* when it was made */
};

void request_clear(struct request *request);
#define auto_request request_clear

/* Reads all of the command's options, and leaves the operands. */
void request_read(struct request *request, struct cli *cli);

void request_add(struct request *request, const struct flag *flag,
                 const char *value);

/* The option's last value, or NULL if it was not given. */
const char *request_value(const struct request *request, int key);

/* How often the option was given. */
int request_count(const struct request *request, int key);

/* What is sent to the broker, for one job or for copies of it. */
struct order {
    json_t *jobspec;
    int urgency, flags;
};

void order_clear(struct order *order);
#define auto_order order_clear

/* With cc, unless it is JOBSPEC_NO_CC, for "{cc}" in the options. */
int request_order(const struct request *request, int cc, struct order *order,
                  struct error *err);

/* Dies if the job's directory is sure to be missing, so that the user need not
 * wait for the job's turn to hear of it. */
void request_check_cwd(const struct request *request, int cc, struct cli *cli);

/* Is answered with "ids".  copies may be NULL; with watch, we promise to read
 * all of the output. */
struct msg *order_message(const struct order *order, const char *copies,
                          bool watch);

/* For --dry-run. */
void order_print(const struct order *order, int cc);
