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
        char *place; /* "FILE:LINE"; NULL for the command line */
    } * given;
    size_t count;
    struct strv argv;
    double time; /* when it was made */
};

void request_clear(struct request *request);
#define auto_request request_clear

/* Reads all of the command's options, and leaves the operands. */
void request_read(struct request *request, struct cli *cli);

/* The same for options that were written in a file, at that place. */
void request_read_words(struct request *request, const struct cli *cli,
                        const struct strv *words, const char *place);

void request_add(struct request *request, const struct flag *flag,
                 const char *value);
void request_add_given(struct request *request, const struct given *given);

/* Adds all of the other's options. */
void request_extend(struct request *request, const struct request *other);

/* The option's last value, or NULL if it was not given. */
const char *request_value(const struct request *request, int key);

/* How often the option was given. */
int request_count(const struct request *request, int key);

/* Each fills in a zeroed one.  cc, unless it is JOBSPEC_NO_CC, stands for
 * "{cc}" in the options. */
int request_draft(const struct request *request, int cc, struct draft *draft,
                  struct error *err);
int request_sizes(const struct request *request, int cc, struct sizes *sizes,
                  struct error *err);

/* Dies if the job's directory is sure to be missing, so that the user need not
 * wait for the job's turn to hear of it. */
void request_check_cwd(const struct request *request, int cc, struct cli *cli);

/* Dies if --input names tasks, as it may only for `flux run`. */
void request_refuse_input_ranks(const struct request *request, int cc);
