#include "cmd/support/draft.h"

#include <math.h>
#include <signal.h>

#include "cmd/support/added_file.h"
#include "cmd/support/limit_rules.h"
#include "cmd/support/setting.h"
#include "common/base/alloc.h"
#include "common/format/constraint.h"
#include "common/format/dependency_uri.h"
#include "common/format/duration.h"
#include "common/format/jobstate.h"
#include "common/format/memory.h"
#include "common/format/moment.h"
#include "common/format/mustache.h"
#include "common/topology/mapper.h"

enum { WARNING_S = 60 }; /* before the time limit, for --signal */

const struct flag draft_flags[] = {
    {'t', "time-limit", "LIMIT", "In minutes, or like 30s, 1.5h or 1:30:00"},
    {'t', "time", "LIMIT"},
    {FLAG_MEM, "mem", "AMOUNT", "Memory on each node, like 512M or 4G"},
    {FLAG_MEM_PER_CORE, "mem-per-core", "AMOUNT", "Or memory for each core"},
    {FLAG_JOB_NAME, "job-name", "NAME", "Name the job"},
    {'q', "queue", "QUEUE", "Use this queue"},
    {'B', "bank", "NAME", "Record this bank"},
    {FLAG_URGENCY, "urgency", "N", "0 to 31, hold, default or expedite"},
    {FLAG_REQUIRES, "requires", "QUERY", "Use only nodes that match"},
    {FLAG_DEPENDENCY, "dependency", "URI", "Wait for this, like afterok:JOBID"},
    {FLAG_BEGIN_TIME, "begin-time", "WHEN", "Wait until then, like +1h or 8pm"},
    {FLAG_RETRY, "retry", "N", "If it fails, try up to N more times"},
    {FLAG_KEY, "key", "KEY", "Use the job that has this key, if there is one"},
    {FLAG_SIGNAL, "signal", "SIG@TIME", "Warn this long before the time limit"},
    {FLAG_CWD, "cwd", "DIR", "Run in this directory"},
    {FLAG_ENV, "env", "RULE", "NAME=VALUE, PATTERN, -PATTERN or ^FILE"},
    {FLAG_ENV_REMOVE, "env-remove", "PATTERN", "Leave out these variables"},
    {FLAG_ENV_FILE, "env-file", "FILE", "Read rules for --env"},
    {FLAG_RLIMIT, "rlimit", "RULE", "NAME=VALUE, PATTERN or -PATTERN"},
    {FLAG_ADD_FILE, "add-file", "FILE", "Copy [NAME=]PATH to the job's tmpdir"},
    {FLAG_INPUT, "input", "FILE", "Read standard input from this file"},
    {FLAG_OUTPUT, "output", "FILE", "Write output there, like out.{{id}}"},
    {FLAG_ERROR, "error", "FILE", "Write standard error apart"},
    {'l', "label-io", NULL, "Start each line of output with its task's rank"},
    {'u', "unbuffered", NULL, "Do not wait for the ends of lines"},
    {FLAG_TASKMAP, "taskmap", "SCHEME",
     "block, cyclic[:N], manual:MAP, hostfile:FILE"},
    {'o', "setopt", "KEY[=VALUE]", "Set an option of the job shell"},
    {'S', "setattr", "KEY[=VALUE]", "Set an attribute of the jobspec"},
    {FLAG_FLAGS, "flags", "LIST", "Any of waitable, debug and novalidate"},
    {FLAG_DEBUG, "debug"},
    {FLAG_WAIT_EVENT, "wait-event", "NAME",
     "Return when the job has this event"},
    {'v', "verbose", NULL, "Say more on standard error; may be repeated"},
    {FLAG_QUIET, "quiet", NULL, "Do not print job ids"},
    {FLAG_DRY_RUN, "dry-run", NULL, "Show what would be submitted"},
    FLAG_LEFT_OUT(0, "list-plugins", "commands have no Python plugins"),
    {0},
};

void draft_init(struct draft *draft, double now)
{
    *draft = (struct draft){.now = now,
                            .urgency = URGENCY_DEFAULT,
                            .system = json_object(),
                            .limits = limit_rules_default()};
    job_env_load(&draft->env);
}

void draft_clear(struct draft *draft)
{
    free(draft->cwd);
    job_env_clear(&draft->env);
    json_decref(draft->system);
    json_decref(draft->limits);
    strv_clear(&draft->options);
    strv_clear(&draft->attributes);
}

int draft_set_option(struct draft *draft, const char *key, json_t *value,
                     struct error *err)
{
    AUTO(free) char *path = xasprintf("shell.options.%s", key);
    return json_path_set(draft->system, path, value, err);
}

/* The attribute, which starts as empty.  Takes that. */
static json_t *collection(struct draft *draft, const char *key, json_t *empty)
{
    if (!json_object_get(draft->system, key))
        json_object_set(draft->system, key, empty);
    json_decref(empty);
    return json_object_get(draft->system, key);
}

static int check_utf8(const char *text, struct error *err)
{
    return text_is_utf8(text, strlen(text))
               ? 0
               : fail(err, "'%s' is not UTF-8", text);
}

static int add_flags(struct draft *draft, const char *text, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    strv_split(&names, text, ",");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        int flag = streq(name, "debug")        ? 2
                   : streq(name, "waitable")   ? 4
                   : streq(name, "novalidate") ? 8
                                               : 0;
        if (!flag)
            return fail(err, "'%s' is not waitable, debug or novalidate", name);
        draft->flags |= flag;
    }
    return 0;
}

static int add_requirement(struct draft *draft, const char *text,
                           struct error *err)
{
    AUTO(json) json_t *more = constraint_parse(text, err);
    json_t *old = json_object_get(draft->system, "constraints");

    return more ? json_object_set_new(draft->system, "constraints",
                                      constraint_join(old, more))
                : -1;
}

static int add_dependency(struct draft *draft, const char *uri,
                          struct error *err)
{
    return dependency_uri_decode(
        collection(draft, "dependencies", json_array()), uri, err);
}

static int set_begin_time(struct draft *draft, const char *text,
                          struct error *err)
{
    double moment;

    if (moment_decode(text, draft->now, &moment, err) < 0)
        return -1;
    AUTO(free) char *uri = xasprintf("begin-time:%.6f", moment);
    return add_dependency(draft, uri, err);
}

static int set_retry(struct draft *draft, const char *text, struct error *err)
{
    int64_t count;

    if (text_to_int(text, 0, INT32_MAX, &count, err) < 0)
        return -1;
    return json_object_set_new(draft->system, "retry", json_integer(count));
}

/* The last one given counts, so that the command line overrides a script. */
static int set_memory(struct draft *draft, const char *key, const char *text,
                      struct error *err)
{
    int64_t bytes;

    if (memory_decode(text, &bytes, err) < 0)
        return -1;
    json_object_del(draft->system, "memory");
    return bytes ? json_object_set_new(draft->system, "memory",
                                       xpack("{s:I}", key, (json_int_t)bytes))
                 : 0;
}

static int set_signal(struct draft *draft, const char *text, struct error *err)
{
    AUTO(free) char *copy = xstrdup(text);
    char *ahead = copy;
    const char *name = strsep(&ahead, "@");
    int signum = SIGUSR1;
    double seconds = WARNING_S;

    if ((*name && text_to_signal(name, &signum, err) < 0) ||
        (ahead && *ahead && duration_decode(ahead, &seconds, err) < 0))
        return -1;
    if (isinf(seconds))
        return fail(err, "the time must be finite");
    return draft_set_option(
        draft, "signal",
        xpack("{s:i s:f}", "signum", signum, "timeleft", seconds), err);
}

static int add_env_rule(struct draft *draft, char kind, const char *text,
                        struct error *err)
{
    AUTO(free) char *rule = xasprintf("%c%s", kind, text);
    return job_env_apply(&draft->env, rule, err);
}

bool draft_input_is_ranks(const char *value)
{
    AUTO(idset) struct idset ranks = {0};
    return *value && idset_decode(&ranks, value, NULL) == 0;
}

static int set_file(struct draft *draft, const char *stream, const char *path,
                    struct error *err)
{
    AUTO(free) char *type_key = xasprintf("%s.type", stream);
    AUTO(free) char *path_key = xasprintf("%s.path", stream);

    if (!*path)
        return fail(err, "the file's name is empty");
    if (check_utf8(path, err) < 0 || mustache_check(path, err) < 0 ||
        draft_set_option(draft, type_key, json_string("file"), err) < 0)
        return -1;
    return draft_set_option(draft, path_key, json_string(path), err);
}

static int set_output(struct draft *draft, const char *path, struct error *err)
{
    json_t *old = json_path_get(draft->system, "shell.options.output.stdout");

    if (!streq(path, "none") && !streq(path, "kvs"))
        return set_file(draft, "output.stdout", path, err);
    json_object_del(old, "type");
    json_object_del(old, "path");
    return 0;
}

static int set_unbuffered(struct draft *draft)
{
    AUTO(json) json_t *none = xpack("{s:{s:s}}", "buffer", "type", "none");
    AUTO(json) json_t *options =
        xpack("{s:{s:{s:{s:o s:o s:f} s:{s:f}}}}", "shell", "options", "output",
              "stdout", json_deep_copy(none), "stderr", json_deep_copy(none),
              "batch-timeout", 0.05, "input", "batch-timeout", 0.0);

    return json_object_update_recursive(draft->system, options);
}

static int set_taskmap(struct draft *draft, const char *text, struct error *err)
{
    AUTO(mapping) struct mapping mapping = {0};
    AUTO(free) char *scheme = xstrndup(text, strcspn(text, ":"));
    const char *value = text[strlen(scheme)] ? text + strlen(scheme) + 1 : "";

    if (mapping_decode(&mapping, scheme, value, err) < 0)
        return -1;
    /* The shells read the file too, and from the job's directory. */
    AUTO(free) char *path =
        mapping.scheme == MAP_HOSTS ? realpath(value, NULL) : NULL;
    if (check_utf8(value = path ? path : value, err) < 0)
        return -1;
    return draft_set_option(
        draft, "taskmap", xpack("{s:s s:s}", "scheme", scheme, "value", value),
        err);
}

int draft_apply(struct draft *draft, int key, const char *value,
                struct error *err)
{
    switch (key) {
    case 't':
        return duration_decode_limit(value, &draft->duration, err);
    case FLAG_MEM:
        return set_memory(draft, "per-node", value, err);
    case FLAG_MEM_PER_CORE:
        return set_memory(draft, "per-core", value, err);
    case FLAG_JOB_NAME:
        return json_path_set(draft->system, "job.name", json_text(value), err);
    case 'q':
        return json_path_set(draft->system, "queue", json_text(value), err);
    case 'B':
        return json_path_set(draft->system, "bank", json_text(value), err);
    case FLAG_URGENCY:
        draft->urgency = urgency_decode(value, err);
        return draft->urgency < 0 ? -1 : 0;
    case FLAG_REQUIRES:
        return add_requirement(draft, value, err);
    case FLAG_DEPENDENCY:
        return add_dependency(draft, value, err);
    case FLAG_BEGIN_TIME:
        return set_begin_time(draft, value, err);
    case FLAG_RETRY:
        return set_retry(draft, value, err);
    case FLAG_KEY:
        return check_utf8(value, err) < 0
                   ? -1
                   : json_object_set_new(draft->system, "submit-key",
                                         json_string(value));
    case FLAG_SIGNAL:
        return set_signal(draft, value, err);
    case FLAG_CWD:
        free(draft->cwd);
        draft->cwd = xstrdup(value);
        return 0;
    case FLAG_ENV:
        return job_env_apply(&draft->env, value, err);
    case FLAG_ENV_REMOVE:
        return add_env_rule(draft, '-', value, err);
    case FLAG_ENV_FILE:
        return add_env_rule(draft, '^', value, err);
    case FLAG_RLIMIT:
        return limit_rules_apply(draft->limits, value, err);
    case FLAG_ADD_FILE:
        return added_file_put(collection(draft, "files", json_object()), value,
                              err);
    case FLAG_INPUT:
        return draft_input_is_ranks(value)
                   ? 0
                   : set_file(draft, "input.stdin", value, err);
    case FLAG_OUTPUT:
        return set_output(draft, value, err);
    case FLAG_ERROR:
        return set_file(draft, "output.stderr", value, err);
    case 'l':
        draft->label = true;
        return 0;
    case 'u':
        return set_unbuffered(draft);
    case FLAG_TASKMAP:
        return set_taskmap(draft, value, err);
    case 'o':
        strv_add(&draft->options, value);
        return 0;
    case 'S':
        strv_add(&draft->attributes, value);
        return 0;
    case FLAG_FLAGS:
        return add_flags(draft, value, err);
    case FLAG_DEBUG:
        return add_flags(draft, "debug", err);
    default:
        return 0;
    }
}

/* Whoever attaches labels what comes to them; the shell must label files. */
static void label_files(struct draft *draft)
{
    json_t *output = json_path_get(draft->system, "shell.options.output");
    const char *name;
    json_t *stream;

    json_object_foreach (output, name, stream)
        if (json_object_get(stream, "path"))
            json_object_set_new(stream, "label", json_true());
}

static int add_env_templates(struct draft *draft, struct error *err)
{
    const struct strv *entries = &draft->env.templates.vars;
    AUTO(json) json_t *templates = json_object();

    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i];
        size_t size = strcspn(entry, "=");
        if (check_utf8(entry, err) < 0)
            return fail(err, "--env: %s", err->text);
        json_object_setn_new(templates, entry, size,
                             json_string(entry + size + 1));
    }
    return entries->count
               ? draft_set_option(draft, "env-expand", STEAL(templates), err)
               : 0;
}

static int apply_settings(const struct draft *draft, json_t *jobspec,
                          struct error *err)
{
    for (size_t i = 0; i < draft->options.count; i++)
        if (setting_put_option(jobspec, draft->options.items[i], err) < 0)
            return fail(err, "--setopt: %s", err->text);
    for (size_t i = 0; i < draft->attributes.count; i++)
        if (setting_put_attribute(jobspec, draft->attributes.items[i], err) < 0)
            return fail(err, "--setattr: %s", err->text);
    return 0;
}

json_t *draft_finish(struct draft *draft, struct demand demand, int ntasks,
                     const struct strv *argv, struct error *err)
{
    struct invocation invocation = {*argv, draft->env.values}; /* borrowed */

    if (draft->label)
        label_files(draft);
    if (json_object_size(draft->limits) > 0)
        draft_set_option(draft, "rlimit", STEAL(draft->limits), err);
    if (add_env_templates(draft, err) < 0 ||
        invocation_set_cwd(&invocation, draft->cwd, err) < 0)
        return NULL;
    demand.duration = draft->duration;
    AUTO(json) json_t *jobspec = jobspec_encode(&demand, ntasks, &invocation);
    free(invocation.cwd);
    json_object_update(json_path_get(jobspec, "attributes.system"),
                       draft->system);
    return apply_settings(draft, jobspec, err) < 0 ? NULL : STEAL(jobspec);
}
