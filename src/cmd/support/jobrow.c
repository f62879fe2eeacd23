#include "cmd/support/jobrow.h"

#include <pwd.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

const struct column job_columns[] = {
    {"id", "JOBID"},
    {"id.f58", "JOBID"},
    {"id.f58plain", "JOBID"},
    {"id.dec", "JOBID"},
    {"id.hex", "JOBID"},
    {"id.dothex", "JOBID"},
    {"id.kvs", "JOBID"},
    {"userid", "UID"},
    {"username", "USER"},
    {"urgency", "URG"},
    {"priority", "PRI"},
    {"state", "STATE"},
    {"state_single", "S"},
    {"status", "STATUS"},
    {"status_abbrev", "ST"},
    {"result", "RESULT"},
    {"result_abbrev", "RS"},
    {"success", "SUCCESS"},
    {"waitstatus", "WSTATUS"},
    {"returncode", "RC"},
    {"name", "NAME"},
    {"cwd", "CWD"},
    {"queue", "QUEUE"},
    {"project", "PROJECT"},
    {"bank", "BANK"},
    {"dependencies", "DEPENDENCIES"},
    {"ntasks", "NTASKS"},
    {"ncores", "NCORES"},
    {"nnodes", "NNODES"},
    {"ranks", "RANKS"},
    {"nodelist", "NODELIST"},
    {"duration", "DURATION"},
    {"expiration", "EXPIRATION"},
    {"runtime", "RUNTIME"},
    {"t_remaining", "T_REMAINING"},
    {"t_submit", "T_SUBMIT"},
    {"t_depend", "T_DEPEND"},
    {"t_priority", "T_PRIORITY"},
    {"t_sched", "T_SCHED"},
    {"t_run", "T_RUN"},
    {"t_cleanup", "T_CLEANUP"},
    {"t_inactive", "T_INACTIVE"},
    {"exception.occurred", "EXCEPTION-OCCURRED"},
    {"exception.severity", "EXCEPTION-SEVERITY"},
    {"exception.type", "EXCEPTION-TYPE"},
    {"exception.note", "EXCEPTION-NOTE"},
    {"contextual_time", "TIME"},
    {"contextual_info", "INFO"},
    {0},
};

static json_int_t integer(const json_t *attrs, const char *name)
{
    return json_integer_value(json_object_get(attrs, name));
}

static double number(const json_t *attrs, const char *name)
{
    return json_number_value(json_object_get(attrs, name));
}

/* The number stands in for a user who has no name here. */
static json_t *username(json_int_t userid)
{
    static json_int_t known_id = -1; /* a look-up may ask a server */
    static char known_name[256];

    if (userid != known_id) {
        const struct passwd *user = getpwuid((uid_t)userid);
        known_id = userid;
        if (user)
            snprintf(known_name, sizeof(known_name), "%s", user->pw_name);
        else
            snprintf(known_name, sizeof(known_name), "%lld", userid);
    }
    return json_text(known_name);
}

/* NULL while there is none.  The negative ones are for a job that never ran. */
static json_t *returncode(const json_t *attrs)
{
    json_int_t result = integer(attrs, "result");

    if (json_object_get(attrs, "waitstatus"))
        return json_integer(
            process_exit_code((int)integer(attrs, "waitstatus")));
    return result ? json_integer(result == JOB_CANCELED ? -128 : 1) : NULL;
}

static double runtime(const json_t *attrs)
{
    double start = number(attrs, "t_run"), end = number(attrs, "t_cleanup");

    if (start == 0)
        return 0;
    /* The timestamps have microseconds; the difference must show no more. */
    return (double)(long long)(((end > 0 ? end : clock_wall()) - start) * 1e6) /
           1e6;
}

/* What both forms have. */
static json_t *basic_row(json_t *attrs)
{
    const struct job_label *state =
        job_state_label((int)integer(attrs, "state"));
    const struct job_label *result =
        job_result_label((int)integer(attrs, "result"));
    json_t *row = json_copy(attrs);

    json_object_update_new(
        row, xpack("{s:s s:s* s:s s:o s:o* s:f}", "state", state->name,
                   "result", result->mask ? result->name : NULL, "status",
                   (result->mask ? result : state)->name, "username",
                   username(integer(attrs, "userid")), "returncode",
                   returncode(attrs), "runtime", runtime(attrs)));
    return row;
}

/* Moves "exception_NAME" to "exception.NAME": a key, or else a path. */
static void move_exception(json_t *row, bool nest)
{
    for (const struct column *column = job_columns; column->name; column++) {
        if (!text_after(column->name, "exception."))
            continue;
        AUTO(free) char *attr = text_replace(column->name, ".", "_");
        json_t *value = json_incref(json_object_get(row, attr));
        json_object_del(row, attr);
        if (value && nest)
            json_path_set(row, column->name, value, NULL);
        else if (value)
            json_object_set_new(row, column->name, value);
    }
}

json_t *job_row_for_json(json_t *attrs)
{
    json_t *row = basic_row(attrs);

    json_object_update_new(
        row, xpack("{s:s s:[] s:{s:b}}", "jobid", JOBID(integer(attrs, "id")),
                   "dependencies", "exception", "occurred", false));
    move_exception(row, true);
    return row;
}

static void add_ids_and_times(json_t *row, json_int_t id)
{
    for (const struct column *column = job_columns; column->name; column++) {
        const char *name = column->name, *form_name = text_after(name, "id.");
        enum jobid_form form = JOBID_F58;

        if (streq(name, "id") ||
            (form_name && !jobid_form_decode(form_name, &form, NULL)))
            json_object_set_new(row, name,
                                json_string(jobid_encode(id, form).text));
        else if ((text_after(name, "t_") || streq(name, "expiration")) &&
                 !json_object_get(row, name))
            json_object_set_new(row, name, json_real(0));
    }
}

json_t *job_row(json_t *attrs)
{
    const struct job_label *state =
        job_state_label((int)integer(attrs, "state"));
    const struct job_label *result =
        job_result_label((int)integer(attrs, "result"));
    bool pending = state->mask & JOB_PENDING;
    bool held = pending && integer(attrs, "urgency") == URGENCY_HOLD;
    double left =
        state->mask == JOB_RUN ? number(attrs, "expiration") - clock_wall() : 0;
    json_t *row = basic_row(attrs);

    json_object_update_new(
        row,
        xpack("{s:s s:s s:s s:f s:f s:o*}", "state_single", state->abbreviation,
              "result_abbrev", result->abbreviation, "status_abbrev",
              (result->mask ? result : state)->abbreviation, "t_remaining",
              MAX(left, 0.0), "contextual_time",
              number(row, pending ? "duration" : "runtime"), "contextual_info",
              held ? json_string("held")
                   : json_incref(json_object_get(row, "nodelist"))));
    add_ids_and_times(row, integer(attrs, "id"));
    move_exception(row, false);
    return row;
}
