#include "cmd/job/why.h"

#include <signal.h>
#include <stdarg.h>

#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

void say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    AUTO(free) char *safe = text_printable(text);
    puts(safe);
}

json_t *why_look_up(struct cli *cli, json_int_t id)
{
    struct error err;
    json_t *job = job_fetch(cli_client(cli), id, xpack("[s]", "all"), &err);

    if (!job && err.code != ENOENT)
        die("%s", err.text);
    return job;
}

const char *why_state_phrase(const json_t *job)
{
    switch (json_integer_at(job, "state")) {
    case JOB_DEPEND:
        return "is waiting for a dependency";
    case JOB_SCHED:
        return json_integer_at(job, "urgency") == URGENCY_HOLD ? "is held"
                                                               : "is queued";
    case JOB_RUN:
        return "is running";
    case JOB_CLEANUP:
        return "is ending";
    default:
        break;
    }
    switch (json_integer_at(job, "result")) {
    case JOB_COMPLETED:
        return "has completed";
    case JOB_FAILED:
        return "has failed";
    case JOB_CANCELED:
        return "was canceled";
    case JOB_TIMEOUT:
        return "ran out of time";
    default:
        return job ? "is being submitted" : "is unknown";
    }
}

/* ": " and what went wrong, or "".  The caller frees it. */
static char *describe_cause(const json_t *job, const json_t *facts)
{
    const char *note = json_string_at(job, "exception_note"),
               *type = json_string_at(job, "exception_type");
    int status = (int)json_integer_at(job, "waitstatus");

    if (*type && json_integer_at(job, "exception_severity") == 0) {
        if (*note)
            return xasprintf(": %s", note);
        return streq(type, "cancel") ? xstrdup("")
                                     : xasprintf(": a %s exception", type);
    }
    if (status == 0)
        return xstrdup("");
    if (*json_string_at(facts, "failure"))
        return xasprintf(": %s", json_string_at(facts, "failure"));
    /* A job's status tells of a signal as a shell's does. */
    int signum = process_exit_code(status) - 128;
    AUTO(free) char *end =
        process_describe_end(signum > 0 && signum < NSIG ? signum : status);
    return xasprintf(": %s on %s %s",
                     json_integer_at(job, "ntasks") == 1 ? "its task"
                                                         : "a task",
                     json_string_at(job, "nodelist"), end);
}

static void explain_running(struct cli *cli, json_int_t id, const json_t *job,
                            const json_t *facts)
{
    double left = json_number_at(job, "expiration") - clock_wall();
    AUTO(free) char *time = duration_encode((double)(long long)left);

    if (*json_string_at(facts, "perilog")) {
        say("%s is waiting for the prolog to finish on %s.", JOBID(id),
            json_string_at(job, "nodelist"));
        return;
    }
    say("%s is running on %s%s%s%s.", JOBID(id),
        json_string_at(job, "nodelist"), left > 0 ? ", with " : "",
        left > 0 ? time : "", left > 0 ? " left" : "");
    why_barrier(cli, id);
}

static void explain_quarantine(json_int_t id, const json_t *quarantine)
{
    AUTO(free) char *left =
        duration_encode(json_number_at(quarantine, "seconds"));

    say("%s waits to run again, since its tasks may still be running on rank "
        "%s, which was lost. They will have ended in %s, or when that is "
        "back.",
        JOBID(id), json_string_at(quarantine, "ranks"), left);
}

static void explain_ending(json_int_t id, const json_t *job,
                           const json_t *facts)
{
    AUTO(free) char *cause = describe_cause(job, facts);
    const char *perilog = json_string_at(facts, "perilog");

    say("%s %s%s.", JOBID(id), why_state_phrase(job), cause);
    if (*perilog)
        say("It is waiting for the %s to finish on %s.", perilog,
            json_string_at(job, "nodelist"));
    else if (json_integer_at(job, "state") == JOB_CLEANUP)
        say("It is waiting for its tasks on %s to exit.",
            json_string_at(job, "nodelist"));
}

/* Returns false, having said nothing, if the job moved on meanwhile. */
static bool explain(struct cli *cli, json_int_t id)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, 0, "job-manager.why", xpack("{s:I}", "id", id));
    const json_t *facts = msg_json(response);
    AUTO(json) json_t *job = why_look_up(cli, id);
    json_int_t state = json_integer_at(facts, "state"),
               attempt = json_integer_at(facts, "attempt");

    if (state != json_integer_at(job, "state") ||
        (state == JOB_SCHED && !why_queued(cli, id) &&
         json_is_true(json_object_get(facts, "queued"))))
        return false;
    if (state == JOB_DEPEND)
        why_dependent(cli, id, json_object_get(facts, "dependencies"));
    else if (state == JOB_RUN)
        explain_running(cli, id, job, facts);
    else if (state == JOB_CLEANUP || state == JOB_INACTIVE)
        explain_ending(id, job, facts);
    else if (json_object_get(facts, "quarantine"))
        explain_quarantine(id, json_object_get(facts, "quarantine"));
    else if (!json_is_true(json_object_get(facts, "queued")))
        say("%s is being submitted.", JOBID(id));
    if (attempt > 0)
        say("It has been retried %lld time%s.", attempt, plural(attempt));
    return true;
}

static int run(struct cli *cli)
{
    enum { TRIES = 10 };

    while (cli_next(cli))
        continue;
    cli_expect(cli, 1, 1);
    json_int_t id = cli_jobid(cli->argv[0]);
    for (int i = 0; i < TRIES; i++)
        if (explain(cli, id))
            return EXIT_SUCCESS;
    die("%s changes state faster than it can be explained", JOBID(id));
}

const struct command job_why_command = {
    "why", "JOBID", "Say why a job is where it is", .run = run};
