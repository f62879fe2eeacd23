#include "cmd/support/jobrow.h"

#include <pwd.h>
#include <signal.h>
#include <strings.h>
#include <sys/param.h>

#include "cmd/support/resolve.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/strv.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"
#include "common/message/uri.h"

enum { SIGNALLED = 128, NOT_FOUND = 127, NOT_EXECUTABLE = 126 };

static json_t *get_id(json_t *attrs, const char *name)
{
    enum jobid_form form = JOBID_F58;

    if (!json_object_get(attrs, "id")) /* the root of flux pstree */
        return json_string(".");
    if (!streq(name, "id"))
        jobid_form_decode(text_after(name, "id."), &form, NULL);
    return json_string_nocheck(
        jobid_encode(json_integer_at(attrs, "id"), form).text);
}

/* The number stands in for a user who has no name here. */
static json_t *get_username(json_t *attrs, const char *name)
{
    static json_int_t known_id = -1; /* a look-up may ask a server */
    static char known_name[256];
    json_int_t userid = json_integer_at(attrs, "userid");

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

/* name is "state", "result" or "status", with an optional suffix. */
static json_t *get_label(json_t *attrs, const char *name)
{
    /* By the position of the bit. */
    static const char *const states[] = {"",  "🎁", "🛑", "🚦",
                                         "📅", "🏃", "🗑", "💀"};
    static const char *const results[] = {"\u3000", "😀", "💩", "💥", "⌛"};
    int result = (int)json_integer_at(attrs, "result");
    bool of_result =
        text_after(name, "result") || (result && text_after(name, "status"));
    const struct job_label *label =
        of_result ? job_result_label(result)
                  : job_state_label((int)json_integer_at(attrs, "state"));
    const char *suffix = strchr(name, '_');

    if (suffix && streq(suffix, "_emoji"))
        return json_string((of_result ? results : states)[ffs(label->mask)]);
    return json_string_nocheck(suffix ? label->abbreviation : label->name);
}

/* -128 is for a job that was cancelled before it ran. */
static json_t *get_returncode(json_t *attrs, const char *name)
{
    json_int_t result = json_integer_at(attrs, "result");

    if (json_object_get(attrs, "waitstatus"))
        return json_integer(
            process_exit_code((int)json_integer_at(attrs, "waitstatus")));
    return result ? json_integer(result == JOB_CANCELED ? -128 : 1) : NULL;
}

static json_t *get_time(json_t *attrs, const char *name)
{
    return json_real(json_number_at(attrs, name));
}

/* The timestamps have microseconds; a difference must show no more. */
static json_t *span(double start, double end)
{
    return json_real((double)(long long)(MAX(end - start, 0) * 1e6) / 1e6);
}

static json_t *get_runtime(json_t *attrs, const char *name)
{
    double start = json_number_at(attrs, "t_run"),
           end = json_number_at(attrs, "t_cleanup");
    return start > 0 ? span(start, end > 0 ? end : clock_wall()) : json_real(0);
}

static json_t *get_t_remaining(json_t *attrs, const char *name)
{
    bool running = json_integer_at(attrs, "state") == JOB_RUN;
    return span(clock_wall(),
                running ? json_number_at(attrs, "expiration") : 0);
}

static json_t *get_exception(json_t *attrs, const char *name)
{
    AUTO(free) char *attr = text_replace(name, ".", "_");
    return json_incref(json_object_get(attrs, attr));
}

static json_t *get_path(json_t *attrs, const char *name)
{
    json_t *value = json_path_get(attrs, name);

    return json_is_object(value) && json_object_size(value) == 0
               ? NULL
               : json_incref(value);
}

static json_t *get_annotation(json_t *attrs, const char *name)
{
    return get_path(json_object_get(attrs, "annotations"), name);
}

static json_t *get_uri(json_t *attrs, const char *name)
{
    AUTO(free) char *uri = resolve_posted(attrs);
    AUTO(free) char *formed = !uri                       ? NULL
                              : streq(name, "uri.local") ? uri_to_local(uri)
                              : streq(name, "uri.remote")
                                  ? uri_to_remote(uri, NULL)
                                  : NULL;

    return uri ? json_text(formed ? formed : uri) : NULL;
}

static json_t *get_instance(json_t *attrs, const char *name)
{
    return json_incref(json_object_get(json_object_get(attrs, "instance"),
                                       text_after(name, "instance.")));
}

static char *join_dependencies(const json_t *attrs)
{
    AUTO(buffer) struct buffer text = {0};
    size_t index;
    json_t *item;

    json_array_foreach (json_object_get(attrs, "dependencies"), index, item)
        if (json_is_string(item))
            buffer_printf(&text, "%s%s", index ? "," : "",
                          json_string_value(item));
    return buffer_finish(&text);
}

static json_t *get_dependencies(json_t *attrs, const char *name)
{
    AUTO(free) char *text = join_dependencies(attrs);
    return json_string(text);
}

static json_t *get_contextual_time(json_t *attrs, const char *name)
{
    return json_integer_at(attrs, "state") & JOB_PENDING
               ? get_time(attrs, "duration")
               : get_runtime(attrs, name);
}

static json_t *get_contextual_info(json_t *attrs, const char *name)
{
    json_int_t state = json_integer_at(attrs, "state");

    if (state == JOB_DEPEND) {
        AUTO(free) char *dependencies = join_dependencies(attrs);
        return json_sprintf("depends:%s", dependencies);
    }
    if (state == JOB_PRIORITY)
        return json_string("priority-wait");
    if (state != JOB_SCHED)
        return json_incref(json_object_get(attrs, "nodelist"));
    if (json_integer_at(attrs, "urgency") == URGENCY_HOLD)
        return json_string("held");
    json_t *estimate = json_path_get(attrs, "annotations.sched.t_estimate");
    if (!json_is_number(estimate))
        return get_annotation(attrs, "sched.reason_pending");
    double left = json_number_value(estimate) - clock_wall();
    AUTO(free) char *delay = duration_encode((double)(long long)MAX(left, 0));
    return json_sprintf("eta:%s", left < 1 ? "now" : delay);
}

static json_t *describe_exit(int code)
{
    if (code == NOT_FOUND)
        return json_string("command not found");
    if (code == NOT_EXECUTABLE)
        return json_string("Command invoked cannot execute");
    if (code > SIGNALLED && code < SIGNALLED + NSIG)
        return json_text(strsignal(code - SIGNALLED));
    return json_sprintf("Exit %d", code);
}

static json_t *get_inactive_reason(json_t *attrs, const char *name)
{
    json_int_t result = json_integer_at(attrs, "result");
    const char *type = json_string_at(attrs, "exception_type");
    const char *note = json_string_at(attrs, "exception_note");
    int code = process_exit_code((int)json_integer_at(attrs, "waitstatus"));
    bool fatal = *type && json_integer_at(attrs, "exception_severity") == 0;

    if (!result)
        return NULL;
    if (result == JOB_TIMEOUT)
        return json_string("Timeout");
    if (result == JOB_CANCELED)
        return json_sprintf("Canceled%s%s", *note ? ": " : "", note);
    if (fatal && !(streq(type, "exec") && code != 0))
        return json_sprintf("Exception: type=%s%s%s", type,
                            *note ? " note=" : "", note);
    return describe_exit(code);
}

#define ATTR(name, heading)                                                    \
    {                                                                          \
        name, heading, NULL, name                                              \
    }
#define TIME(name, heading)                                                    \
    {                                                                          \
        name, heading, get_time, name                                          \
    }
#define ID(name)                                                               \
    {                                                                          \
        name, "JOBID", get_id, "id"                                            \
    }
#define EXCEPTION(name, heading)                                               \
    {                                                                          \
        "exception." name, "EXCEPTION-" heading, get_exception,                \
            "exception_" name                                                  \
    }
#define NOTE(name, heading)                                                    \
    {name, heading, get_annotation, "annotations"},                            \
    {                                                                          \
        "annotations." name, heading, get_path, "annotations"                  \
    }
#define INSTANCE(name, heading)                                                \
    {                                                                          \
        "instance." name, heading, get_instance, "state annotations"           \
    }
#define RESOURCES(state, nodes, cores, gpus)                                   \
    INSTANCE("resources." state ".nnodes", nodes),                             \
        INSTANCE("resources." state ".ncores", cores),                         \
        INSTANCE("resources." state ".ngpus", gpus)

const struct column job_columns[] = {
    ID("id"),
    ID("id.f58"),
    ID("id.f58plain"),
    ID("id.dec"),
    ID("id.hex"),
    ID("id.dothex"),
    ID("id.kvs"),
    ATTR("userid", "UID"),
    {"username", "USER", get_username, "userid"},
    ATTR("urgency", "URG"),
    ATTR("priority", "PRI"),
    {"state", "STATE", get_label, "state"},
    {"state_single", "S", get_label, "state"},
    {"state_emoji", "STATE", get_label, "state"},
    {"status", "STATUS", get_label, "state result"},
    {"status_abbrev", "ST", get_label, "state result"},
    {"status_emoji", "STATUS", get_label, "state result"},
    {"result", "RESULT", get_label, "result"},
    {"result_abbrev", "RS", get_label, "result"},
    {"result_emoji", "RESULT", get_label, "result"},
    ATTR("success", "SUCCESS"),
    ATTR("waitstatus", "WSTATUS"),
    {"returncode", "RC", get_returncode, "result waitstatus"},
    ATTR("attempt", "ATTEMPT"),
    ATTR("name", "NAME"),
    ATTR("cwd", "CWD"),
    ATTR("queue", "QUEUE"),
    ATTR("project", "PROJECT"),
    ATTR("bank", "BANK"),
    {"dependencies", "DEPENDENCIES", get_dependencies, "dependencies"},
    ATTR("ntasks", "NTASKS"),
    ATTR("ncores", "NCORES"),
    ATTR("nnodes", "NNODES"),
    ATTR("ranks", "RANKS"),
    ATTR("nodelist", "NODELIST"),
    ATTR("duration", "DURATION"),
    TIME("expiration", "EXPIRATION"),
    {"runtime", "RUNTIME", get_runtime, "t_run t_cleanup"},
    {"t_remaining", "T_REMAINING", get_t_remaining, "state expiration"},
    TIME("t_submit", "T_SUBMIT"),
    TIME("t_depend", "T_DEPEND"),
    TIME("t_priority", "T_PRIORITY"),
    TIME("t_sched", "T_SCHED"),
    TIME("t_run", "T_RUN"),
    TIME("t_cleanup", "T_CLEANUP"),
    TIME("t_inactive", "T_INACTIVE"),
    {"usage.max_rss", "MAX_RSS", get_path, "usage"},
    {"usage.cpu_time", "CPU_TIME", get_path, "usage"},
    EXCEPTION("occurred", "OCCURRED"),
    EXCEPTION("severity", "SEVERITY"),
    EXCEPTION("type", "TYPE"),
    EXCEPTION("note", "NOTE"),
    NOTE("sched", "SCHED"),
    NOTE("sched.reason_pending", "REASON"),
    NOTE("sched.resource_summary", "RESOURCES"),
    NOTE("sched.t_estimate", "T_ESTIMATE"),
    NOTE("sched.", "SCHED."),
    NOTE("user", "USER"),
    NOTE("user.", "USER."),
    {"annotations", "ANNOTATIONS", get_path, "annotations"},
    {"annotations.", "", get_path, "annotations"},
    {"contextual_time", "TIME", get_contextual_time,
     "state duration t_run t_cleanup"},
    {"contextual_info", "INFO", get_contextual_info,
     "state urgency dependencies annotations nodelist"},
    {"inactive_reason", "INACTIVE-REASON", get_inactive_reason,
     "result waitstatus exception_type exception_severity exception_note"},
    {"uri", "URI", get_uri, "annotations"},
    {"uri.local", "URI", get_uri, "annotations"},
    {"uri.remote", "URI", get_uri, "annotations"},
    INSTANCE("stats", "STATS"),
    INSTANCE("stats.total", "NJOBS"),
    INSTANCE("stats.depend", "STATS.DEPEND"),
    INSTANCE("stats.priority", "STATS.PRIORITY"),
    INSTANCE("stats.sched", "STATS.SCHED"),
    INSTANCE("stats.run", "STATS.RUN"),
    INSTANCE("stats.cleanup", "STATS.CLEANUP"),
    INSTANCE("stats.inactive", "STATS.INACTIVE"),
    INSTANCE("stats.pending", "STATS.PENDING"),
    INSTANCE("stats.running", "STATS.RUNNING"),
    INSTANCE("stats.active", "STATS.ACTIVE"),
    INSTANCE("stats.successful", "STATS.SUCCESSFUL"),
    INSTANCE("stats.failed", "STATS.FAILED"),
    INSTANCE("stats.canceled", "STATS.CANCELED"),
    INSTANCE("stats.timeout", "STATS.TIMEOUT"),
    INSTANCE("progress", "PROG"),
    INSTANCE("utilization", "CORE%"),
    INSTANCE("gpu_utilization", "GPU%"),
    RESOURCES("all", "NODES", "CORES", "GPUS"),
    RESOURCES("up", "UP", "UP", "UP"),
    RESOURCES("down", "DOWN", "DOWN", "DOWN"),
    RESOURCES("allocated", "USED", "USED", "USED"),
    RESOURCES("free", "FREE", "FREE", "FREE"),
    {"id.words"},
    {"id.emoji"},
    {0},
};

json_t *job_attrs_for(const struct table *table)
{
    AUTO(strv) struct strv names = {0};
    json_t *attrs = json_array();
    const struct column *column;

    for (size_t i = 0; (column = table_column(table, i)); i++)
        strv_split(&names, column->needs, " ");
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(attrs, json_string(names.items[i]));
    return attrs;
}

bool job_table_needs_instance(const struct table *table)
{
    const struct column *column;

    for (size_t i = 0; (column = table_column(table, i)); i++)
        if (column->get == get_instance)
            return true;
    return false;
}

const char *job_colour(json_t *attrs)
{
    switch (json_integer_at(attrs, "result")) {
    case 0:
        return NULL;
    case JOB_COMPLETED:
        return "1;32";
    case JOB_CANCELED:
        return "37";
    default:
        return "1;31";
    }
}

static void nest_exception(json_t *row)
{
    for (const struct column *column = job_columns; column->name; column++) {
        json_t *value = column->get == get_exception
                            ? json_object_get(row, column->needs)
                            : NULL;
        if (value) {
            json_path_set(row, column->name, json_incref(value), NULL);
            json_object_del(row, column->needs);
        }
    }
}

json_t *job_row_for_json(json_t *attrs)
{
    bool ended = json_integer_at(attrs, "result") != 0;
    bool limited = json_integer_at(attrs, "state") == JOB_RUN &&
                   json_number_at(attrs, "expiration") > 0;
    json_t *row = json_copy(attrs);

    json_object_update_new(
        row,
        xpack("{s:o s:o s:o* s:o s:o s:o* s:o s:o* s:{s:b}}", "jobid",
              get_id(attrs, "id"), "state", get_label(attrs, "state"), "result",
              ended ? get_label(attrs, "result") : NULL, "status",
              get_label(attrs, "status"), "username", get_username(attrs, NULL),
              "returncode", get_returncode(attrs, NULL), "runtime",
              get_runtime(attrs, NULL), "t_remaining",
              limited ? get_t_remaining(attrs, NULL) : NULL, "exception",
              "occurred", false));
    json_object_update_missing_new(
        row, xpack("{s:[] s:{}}", "dependencies", "annotations"));
    json_object_update_new(row, xpack("{s:o*}", "uri", get_uri(attrs, "uri")));
    nest_exception(row);
    return row;
}
