/* why_pending.c - what stands between a job and its start. */
#include <time.h>

#include "cmd/job/why.h"
#include "cmd/support/nodes.h"
#include "cmd/support/site.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

/* What sched.explain says. */
struct wait {
    struct msg *response;
    const char *queue, *needs, *constraint;
    int stopped, held, stalled, exclusive, backfill, unlimited;
    double estimate;   /* 0 if there is none */
    json_int_t yields; /* likewise */
    json_t *ahead, *holders;
    struct idset drained, down;
};

static void auto_wait(struct wait *wait)
{
    msg_unref(wait->response);
    idset_clear(&wait->drained);
    idset_clear(&wait->down);
}

static bool load_wait(struct wait *wait, struct cli *cli, json_int_t id)
{
    struct error err;

    wait->response = client_call(
        cli_client(cli),
        msg_request(0, "sched.explain", xpack("{s:I}", "id", id)), &err);
    if (!wait->response && err.code == ENOENT)
        return false;
    if (!wait->response && err.code == ENOSYS) {
        say("%s is waiting because %s.", JOBID(id), err.text);
        exit(EXIT_SUCCESS);
    }
    if (!wait->response ||
        msg_unpack(
            wait->response, &err, "{s:s s:s s?s s:b s:b s:b s:b s:o s:o}",
            "queue", &wait->queue, "needs", &wait->needs, "constraint",
            &wait->constraint, "stopped", &wait->stopped, "held", &wait->held,
            "stalled", &wait->stalled, "exclusive", &wait->exclusive, "ahead",
            &wait->ahead, "holders", &wait->holders) < 0 ||
        msg_unpack(wait->response, &err, "{s:b s?b s?F s?I}", "backfill",
                   &wait->backfill, "unlimited", &wait->unlimited, "estimate",
                   &wait->estimate, "yields", &wait->yields) < 0 ||
        msg_unpack_idset(wait->response, "drained", &wait->drained, &err) < 0 ||
        msg_unpack_idset(wait->response, "down", &wait->down, &err) < 0)
        die("%s", err.text);
    return true;
}

static json_int_t id_of(const json_t *jobs, size_t index)
{
    return json_integer_value(
        json_array_get(json_object_get(jobs, "ids"), index));
}

/* "A, B and 7 more".  The caller frees it. */
static char *name_jobs(const json_t *jobs)
{
    size_t named = json_array_size(json_object_get(jobs, "ids"));
    json_int_t more = json_integer_at(jobs, "count") - (json_int_t)named;
    struct buffer text = {0};

    for (size_t i = 0; i < named; i++)
        buffer_printf(&text, "%s%s",
                      i == 0                  ? ""
                      : i + 1 < named || more ? ", "
                                              : " and ",
                      JOBID(id_of(jobs, i)));
    if (more)
        buffer_printf(&text, " and %lld more", more);
    return buffer_finish(&text);
}

/* Appends "; n[1-2] (ranks 1-2) are STATE". */
static void tell_of_nodes(struct buffer *text, const struct roster *roster,
                          const struct idset *ranks, const char *state)
{
    AUTO(rset) struct rset part = {0};

    rset_select(&part, &roster->all, ranks);
    AUTO(free) char *hosts = rset_hostlist(&part);
    AUTO(free) char *list = idset_encode(ranks);
    buffer_printf(text, "; %s (rank%s %s) %s %s", hosts,
                  plural((int64_t)part.count), list,
                  part.count == 1 ? "is" : "are", state);
}

/* Of the nodes that it could use, but may not. */
static void tell_of_unusable(struct buffer *text, struct cli *cli,
                             const struct wait *wait)
{
    AUTO(roster) struct roster roster = {0};
    const char *key;
    json_t *drain;

    if (idset_empty(&wait->drained) && idset_empty(&wait->down))
        return;
    roster_load(&roster, cli);
    json_object_foreach (json_object_get(msg_json(roster.response), "drain"),
                         key, drain) {
        const char *reason = json_string_at(drain, "reason");
        AUTO(idset) struct idset ranks = {0};
        idset_decode(&ranks, key, NULL);
        idset_intersect(&ranks, &wait->drained);
        if (idset_empty(&ranks))
            continue;
        tell_of_nodes(text, &roster, &ranks, "drained");
        if (*reason)
            buffer_printf(text, ": %s", reason);
    }
    if (!idset_empty(&wait->down))
        tell_of_nodes(text, &roster, &wait->down, "down: contact was lost");
}

/* "2025-01-31 12:00:00, which is in 5m".  The caller frees it. */
static char *name_moment(double when)
{
    double left = when - clock_wall();
    AUTO(free) char *delay =
        duration_encode(left < 1 ? 1 : (double)(long long)left);
    time_t seconds = (time_t)when;
    char date[64] = "";
    struct tm local;

    if (localtime_r(&seconds, &local))
        strftime(date, sizeof(date), "%F %T", &local);
    return xasprintf("%s, which is in %s", date, delay);
}

static void explain_start(const struct wait *wait)
{
    AUTO(free) char *moment = name_moment(wait->estimate);

    if (wait->yields)
        say("%s, in another queue, has the first claim on those nodes.",
            JOBID(wait->yields));
    else if (wait->unlimited)
        say("Its start has no estimate, since it waits for a job with no time "
            "limit.");
    else if (wait->estimate > clock_wall())
        say("It is estimated to start by %s.", moment);
    else if (wait->estimate > 0)
        say("It starts once the jobs that are past their time limits have "
            "ended.");
}

static void explain_needs(struct cli *cli, json_int_t id,
                          const struct wait *wait)
{
    AUTO(free) char *holders = name_jobs(wait->holders);
    AUTO(buffer) struct buffer text = {0};

    buffer_printf(&text, "%s needs %s%s", JOBID(id), wait->needs,
                  wait->exclusive ? ", to itself" : "");
    if (wait->constraint)
        buffer_printf(&text, ", meeting '%s'", wait->constraint);
    if (!wait->stalled && *holders)
        buffer_printf(&text, "; what it could use is held by %s", holders);
    tell_of_unusable(&text, cli, wait);
    say("%s.", buffer_string(&text));
    explain_start(wait);
}

static void explain_stop(struct cli *cli, json_int_t id, const char *queue)
{
    AUTO(strv) struct strv names = {0};
    AUTO(json) json_t *status = NULL;

    site_queue_names(cli, &names);
    for (size_t i = 0; i < names.count; i++)
        if (streq(names.items[i], queue))
            status = site_queue_status(cli, queue);
    const char *reason =
        json_string_value(json_object_get(status, "stop_reason"));
    const char *gap = *queue ? " " : "";

    if (!status)
        say("%s is waiting because its queue is no longer configured, and all "
            "the others are stopped.",
            JOBID(id));
    else
        say("%s is waiting because the queue%s%s is stopped%s%s (`flux queue "
            "start%s%s` starts it).",
            JOBID(id), gap, queue, reason ? ": " : "", reason ? reason : "",
            gap, queue);
}

static void explain_turn(struct cli *cli, json_int_t id,
                         const struct wait *wait)
{
    AUTO(free) char *ahead = name_jobs(wait->ahead);
    AUTO(wait) struct wait first = {0};

    say("%s is waiting its turn%s%s, behind %s.", JOBID(id),
        *wait->queue ? " in the queue " : "", wait->queue, ahead);
    if (load_wait(&first, cli, id_of(wait->ahead, 0)))
        explain_needs(cli, id_of(wait->ahead, 0), &first);
    if (wait->backfill && first.estimate > clock_wall())
        say("%s may start sooner if it fits, and its time limit ends before "
            "then.",
            JOBID(id));
}

bool why_queued(struct cli *cli, json_int_t id)
{
    AUTO(wait) struct wait wait = {0};

    if (!load_wait(&wait, cli, id))
        return false;
    if (wait.held)
        say("%s is held (`flux job urgency %s default` releases it).",
            JOBID(id), JOBID(id));
    if (wait.stopped)
        explain_stop(cli, id, wait.queue);
    if (wait.stalled)
        explain_needs(cli, id, &wait);
    if (wait.held || wait.stopped || wait.stalled)
        return true;
    if (json_integer_at(wait.ahead, "count") > 0)
        explain_turn(cli, id, &wait);
    else
        explain_needs(cli, id, &wait);
    return true;
}

static void explain_begin_time(json_int_t id, double when)
{
    AUTO(free) char *moment = name_moment(when);
    say("%s is waiting for its begin time, %s.", JOBID(id), moment);
}

static void explain_singleton(struct cli *cli, json_int_t id)
{
    AUTO(json) json_t *job = why_look_up(cli, id);
    AUTO(msg) struct msg *response = cli_call(
        cli, RANK_ANY, "job-list.list",
        xpack("{s:i s:[s s] s:{s:[{s:[O?]} {s:[i]}]}}", "max_entries", 0,
              "attrs", "state", "urgency", "constraint", "and", "name",
              json_object_get(job, "name"), "states", JOB_ACTIVE));
    json_t *each, *oldest = NULL;
    json_int_t oldest_id = id;
    size_t index;

    json_array_foreach (json_object_get(msg_json(response), "jobs"), index,
                        each) {
        json_int_t other = json_integer_at(each, "id");
        if (other < oldest_id) {
            oldest = each;
            oldest_id = other;
        }
    }
    say("%s depends on the earlier jobs of its name ending.", JOBID(id));
    if (oldest)
        say("The first of them, %s, %s.", JOBID(oldest_id),
            why_state_phrase(oldest));
}

static void explain_dependency(struct cli *cli, json_int_t id,
                               const char *description)
{
    static const char *const kinds[][2] = {
        {"after-start=", "starting"},
        {"after-success=", "succeeding"},
        {"after-failure=", "failing"},
        {"after-finish=", "ending"},
        {"after-except=", "ending in an exception"}};
    const char *value = text_after(description, "begin-time=");

    if (value) {
        explain_begin_time(id, strtod(value, NULL));
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (!(value = text_after(description, kinds[i][0])))
            continue;
        json_int_t other_id = cli_jobid(value);
        AUTO(json) json_t *other = why_look_up(cli, other_id);
        say("%s depends on %s %s, and that job %s.", JOBID(id), JOBID(other_id),
            kinds[i][1], why_state_phrase(other));
        return;
    }
    explain_singleton(cli, id);
}

void why_dependent(struct cli *cli, json_int_t id, const json_t *unmet)
{
    for (size_t i = 0; i < json_array_size(unmet); i++)
        explain_dependency(cli, id,
                           json_string_value(json_array_get(unmet, i)));
    if (json_array_size(unmet) == 0)
        say("%s is being submitted.", JOBID(id));
}
