/* audit.c - sets what the instance says against what really ran. */
#include "sim.h"

void sim_audit_id(struct sim_job *job, json_int_t id)
{
    if (job->id && job->id != id)
        sim_fail("job %d has two ids, %lld and %lld", job->number, job->id, id);
    job->id = id;
}

void sim_audit_start(struct sim_job *job, struct exec_key key, int rank)
{
    sim_audit_id(job, key.id);
    if (key.attempt > job->retries)
        sim_fail("job %d has more attempts than it asked for", job->number);
    if (job->attempts[key.attempt].started & 1U << rank)
        sim_fail("started twice: job %d, attempt %lld, on rank %d", job->number,
                 key.attempt, rank);
    job->attempts[key.attempt].started |= 1U << rank;
}

/* Each of the attempt's lines must be there once, and in its task's order. */
static void check_output(const struct sim_job *job, int attempt,
                         const char *output)
{
    int lines[SIM_MOST_NODES] = {0};

    for (const char *at = output; (at = strchr(at, '<')); at++) {
        char start[32];
        int of, rank, line;
        snprintf(start, sizeof(start), "%.20s", at);
        if (sscanf(start, SIM_LINE_FORMAT, &of, &rank, &line) == 3 &&
            of == attempt && line != lines[rank]++)
            sim_fail("output is not whole: job %d has line %d of rank %d in "
                     "place of line %d",
                     job->number, line, rank, lines[rank] - 1);
    }
    for (int rank = 0; rank < sim.size; rank++)
        if ((job->attempts[attempt].ranks & 1U << rank) &&
            lines[rank] != job->lines)
            sim_fail("output is not whole: job %d has %d of the %d lines of "
                     "rank %d",
                     job->number, lines[rank], job->lines, rank);
}

/* One that never began may have been on its way to a node that was harmed. */
static bool may_fail(const struct sim_job *job)
{
    bool began = false;

    for (int i = 0; i <= job->retries; i++) {
        const struct sim_attempt *attempt = &job->attempts[i];
        if (attempt->ranks & sim.harmed)
            return true;
        began = attempt->ranks && attempt->started == attempt->ranks;
    }
    return job->cancelled || job->bad_attempts > job->retries ||
           (!began && sim.harmed);
}

void sim_audit_record(const struct sim_job *job, const char *eventlog,
                      const char *output)
{
    int last = job->retries;

    sim_trace("job %d:\n%s", job->number, eventlog);
    if (!strstr(eventlog, "\"status\":0") ||
        strstr(eventlog, "\"severity\":0")) {
        if (!may_fail(job))
            sim_fail("job %d has failed, though its nodes were sound",
                     job->number);
        return;
    }
    while (last > 0 && !job->attempts[last].started)
        last--;
    if (__builtin_popcount(job->attempts[last].succeeded) != job->nnodes)
        sim_fail("job %d is said to have succeeded, and has not", job->number);
    check_output(job, last, output);
}
