#include "modules/jobs/dependency.h"

#include <math.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/jobid.h"

static const char *const schemes[] = {
    [AFTER_START] = "afterstart",      [AFTER_FINISH] = "afterany",
    [AFTER_SUCCESS] = "afterok",       [AFTER_FAILURE] = "afternotok",
    [AFTER_EXCEPTION] = "afterexcept", [BEGIN_TIME] = "begin-time",
    [SINGLETON] = "singleton",         NULL,
};

static const char *const prefixes[] = {
    [AFTER_START] = "after-start=",      [AFTER_FINISH] = "after-finish=",
    [AFTER_SUCCESS] = "after-success=",  [AFTER_FAILURE] = "after-failure=",
    [AFTER_EXCEPTION] = "after-except=", [BEGIN_TIME] = "begin-time=",
    [SINGLETON] = "singleton",
};

static int read_value(struct dependency *dependency, enum dependency_kind kind,
                      const char *value, struct error *err)
{
    uint64_t id;
    char *end;

    *dependency = (struct dependency){kind};
    if (kind == SINGLETON)
        return *value ? fail(err, "dependency: singleton takes no value") : 0;
    if (kind == BEGIN_TIME) {
        dependency->time = strtod(value, &end);
        if (end == value || *end ||
            !(dependency->time >= 0 && dependency->time < 1e12))
            return fail(err,
                        "dependency: begin-time: '%s' is not a time in seconds "
                        "since the epoch",
                        value);
        return 0;
    }
    if (jobid_decode(value, &id, err) < 0)
        return fail(err, "dependency: %s: %s", schemes[kind], err->text);
    dependency->target = (json_int_t)id;
    return 0;
}

int dependency_decode(struct dependency *dependency, json_t *json,
                      struct error *err)
{
    const char *scheme, *value = "";

    if (json_take_apart(json, "dependency", err, "{s:s s?s}", "scheme", &scheme,
                        "value", &value) < 0)
        return -1;
    if (streq(scheme, "after"))
        return read_value(dependency, AFTER_START, value, err);
    for (enum dependency_kind kind = 0; schemes[kind]; kind++)
        if (streq(scheme, schemes[kind]))
            return read_value(dependency, kind, value, err);

    const char *meant = text_closest(scheme, schemes);
    if (meant)
        return fail(err,
                    "dependency scheme \"%s\" not supported (did you mean %s?)",
                    scheme, meant);
    return fail(
        err,
        "dependency scheme \"%s\" not supported (use afterok, afternotok, "
        "afterany, afterstart, afterexcept, singleton or begin-time)",
        scheme);
}

char *dependency_describe(const struct dependency *dependency)
{
    const char *prefix = prefixes[dependency->kind];

    if (dependency->kind == SINGLETON)
        return xstrdup(prefix);
    if (dependency->kind == BEGIN_TIME) /* rounded up, so never too early */
        return xasprintf("%s%.3f", prefix,
                         ceil(dependency->time * 1e3 - 0.01) / 1e3);
    return xasprintf("%s%s", prefix, JOBID(dependency->target));
}

int dependency_parse(struct dependency *dependency, const char *description,
                     struct error *err)
{
    for (enum dependency_kind kind = 0; kind < ARRAY_SIZE(prefixes); kind++) {
        const char *value = text_after(description, prefixes[kind]);
        if (value)
            return read_value(dependency, kind, value, err);
    }
    return fail(err, "the dependency '%s' is unknown", description);
}

int fate_of(const struct history *history)
{
    return (history_find(history, EVENT_ALLOC) ? FATE_RAN : 0) |
           (history_find(history, EVENT_START) ? FATE_STARTED : 0) |
           (history->state == JOB_INACTIVE ? FATE_ENDED : 0) |
           (history_result(history) == JOB_COMPLETED ? FATE_SUCCEEDED : 0) |
           (history_find(history, EVENT_FATAL) ? FATE_EXCEPTION : 0);
}

/* Of a job that has ended; NULL if there is none. */
static const char *obstacle(enum dependency_kind kind, int fate)
{
    if (kind == AFTER_FINISH)
        return NULL;
    if (kind == AFTER_START)
        return fate & FATE_STARTED ? NULL : "never started";
    if (kind == AFTER_SUCCESS)
        return fate & FATE_SUCCEEDED ? NULL : "failed or was canceled";
    if (!(fate & FATE_RAN))
        return "never ran";
    if (fate & FATE_SUCCEEDED)
        return "succeeded";
    return kind == AFTER_FAILURE || (fate & FATE_EXCEPTION)
               ? NULL
               : "had no fatal exception";
}

int dependency_judge(const struct dependency *dependency, int fate,
                     struct error *err)
{
    if (fate & FATE_PURGED)
        return 1;
    if (fate & FATE_UNKNOWN)
        return fail_code(err, ENOENT, "%s: %s: job not found",
                         schemes[dependency->kind], JOBID(dependency->target));
    if (!(fate & FATE_ENDED))
        return dependency->kind == AFTER_START && (fate & FATE_STARTED);

    const char *why = obstacle(dependency->kind, fate);
    return why ? fail(err, "%s: job %s %s", schemes[dependency->kind],
                      JOBID(dependency->target), why)
               : 1;
}
