/* ssh_flags.h - the options of a launch over ssh. */
#pragma once

#include "cmd/command.h"
#include "common/format/hostfile.h"
#include "common/launch/plan.h"

/* Their keys are 'x', and those from here up. */
enum { FLAG_SSH_FIRST = FLAG_LONG_ONLY + 100 };

extern const struct flag ssh_flags[];

/* A zeroed one has none of them. */
struct ssh_request {
    struct hostfile hosts;
    const char *named_by; /* the option that gave the hosts */
    const char *other;    /* any other of these options that was given */
    const char *ssh;
    double timeout_s;
    struct launch_plan plan;
};

void ssh_request_clear(struct ssh_request *request);
#define auto_ssh_request ssh_request_clear

/* Takes the last option, or dies. */
void ssh_request_read(struct ssh_request *request, struct cli *cli, int key);

/* Fills in the defaults and the rest of the plan, or dies.  The variables are
 * set in this process too. */
void ssh_request_finish(struct ssh_request *request, const struct strv *program,
                        const struct strv *arguments);
