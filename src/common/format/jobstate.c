#include "common/format/jobstate.h"

#include <strings.h>

#include "common/base/text.h"

static const struct job_label states[] = {
    {JOB_NEW, "NEW", "N"},
    {JOB_DEPEND, "DEPEND", "D"},
    {JOB_PRIORITY, "PRIORITY", "P"},
    {JOB_SCHED, "SCHED", "S"},
    {JOB_RUN, "RUN", "R"},
    {JOB_CLEANUP, "CLEANUP", "C"},
    {JOB_INACTIVE, "INACTIVE", "I"},
    {JOB_PENDING, "PENDING", "PD"},
    {JOB_RUNNING, "RUNNING", "RU"},
    {JOB_ACTIVE, "ACTIVE", "A"},
    {0, "", ""},
};

static const struct job_label results[] = {
    {JOB_COMPLETED, "COMPLETED", "CD"},
    {JOB_FAILED, "FAILED", "F"},
    {JOB_CANCELED, "CANCELED", "CA"},
    {JOB_TIMEOUT, "TIMEOUT", "TO"},
    {0, "", ""},
};

static const struct job_label *by_mask(const struct job_label *label, int mask)
{
    while (label->mask && label->mask != mask)
        label++;
    return label;
}

static int by_name(const struct job_label *label, const char *name)
{
    while (label->mask && strcasecmp(name, label->name) != 0 &&
           strcasecmp(name, label->abbreviation) != 0)
        label++;
    return label->mask;
}

const struct job_label *job_state_label(int state)
{
    return by_mask(states, state);
}

const struct job_label *job_result_label(int result)
{
    return by_mask(results, result);
}

int job_states_decode(const char *name)
{
    return by_name(states, name);
}

int job_results_decode(const char *name)
{
    return by_name(results, name);
}

int urgency_decode(const char *text, struct error *err)
{
    int64_t urgency;

    if (strcasecmp(text, "hold") == 0)
        return URGENCY_HOLD;
    if (strcasecmp(text, "default") == 0)
        return URGENCY_DEFAULT;
    if (strcasecmp(text, "expedite") == 0)
        return URGENCY_MAX;
    if (text_to_int(text, URGENCY_HOLD, URGENCY_MAX, &urgency, NULL) < 0)
        return fail(
            err,
            "'%s' is not an urgency (use 0 to %d, hold, default or expedite)",
            text, URGENCY_MAX);
    return (int)urgency;
}
