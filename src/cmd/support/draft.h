/* draft.h - the options that every submitting command has, and the job that
 * they add up to.  How large it is comes from elsewhere, such as sizes.h. */
#pragma once

#include "cmd/command.h"
#include "cmd/support/env_rules.h"
#include "common/format/jobspec.h"

enum {
    FLAG_ADD_FILE = FLAG_LONG_ONLY,
    FLAG_BEGIN_TIME,
    FLAG_CWD,
    FLAG_DEBUG,
    FLAG_DEPENDENCY,
    FLAG_DRY_RUN,
    FLAG_ENV,
    FLAG_ENV_FILE,
    FLAG_ENV_REMOVE,
    FLAG_ERROR,
    FLAG_FLAGS,
    FLAG_INPUT,
    FLAG_JOB_NAME,
    FLAG_KEY,
    FLAG_MEM,
    FLAG_MEM_PER_CORE,
    FLAG_OUTPUT,
    FLAG_QUIET,
    FLAG_REQUIRES,
    FLAG_RETRY,
    FLAG_RLIMIT,
    FLAG_SIGNAL,
    FLAG_TASKMAP,
    FLAG_URGENCY,
    FLAG_WAIT_EVENT,
    /* Where the keys of the lists that go with this one start. */
    FLAG_SIZES,
    FLAG_PLACING = FLAG_SIZES + 32,
    FLAG_SUBMITTER = FLAG_PLACING + 32,
    FLAG_OWN = FLAG_SUBMITTER + 32,
};

extern const struct flag draft_flags[];

struct draft {
    double now; /* what --begin-time counts from */
    double duration;
    int urgency, flags;
    bool label;
    char *cwd;
    struct job_env env;
    json_t *system; /* to add to attributes.system */
    json_t *limits;
    struct strv options,
        attributes; /* of -o and -S, which have the last word */
};

void draft_init(struct draft *draft, double now);
void draft_clear(struct draft *draft);
#define auto_draft draft_clear

/* Ignores an option that says nothing about the job. */
int draft_apply(struct draft *draft, int key, const char *value,
                struct error *err);

/* Takes value. */
int draft_set_option(struct draft *draft, const char *key, json_t *value,
                     struct error *err);

/* Returns the jobspec, after which only urgency and flags are of use. */
json_t *draft_finish(struct draft *draft, struct demand demand, int ntasks,
                     const struct strv *argv, struct error *err);

/* Whether the value of --input names tasks rather than a file. */
bool draft_input_is_ranks(const char *value);
