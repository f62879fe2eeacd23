#include "modules/jobs/history.h"

#include <math.h>
#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/eventlog.h"

/* A state is a bit; its row is that bit's position, with 0 for "not yet". */
enum {
    ROW_NONE,
    ROW_NEW,
    ROW_DEPEND,
    ROW_PRIORITY,
    ROW_SCHED,
    ROW_RUN,
    ROW_CLEANUP,
    ROW_INACTIVE,
    ROW_COUNT
};

/* What can be said of a job in any active state, and leaves it there. */
#define REMARKS(state) [EVENT_WARNING] = (state), [EVENT_MEMO] = (state)

/* Whatever is not listed is refused. */
static const enum job_state next_state[ROW_COUNT][EVENT_COUNT] = {
    [ROW_NONE] = {[EVENT_SUBMIT] = JOB_NEW},
    [ROW_NEW] = {[EVENT_DEPENDENCY_ADD] = JOB_NEW,
                 [EVENT_VALIDATE] = JOB_DEPEND,
                 [EVENT_FATAL] = JOB_CLEANUP},
    [ROW_DEPEND] =
        {REMARKS(JOB_DEPEND), [EVENT_DEPENDENCY_REMOVE] = JOB_DEPEND,
         [EVENT_URGENCY] = JOB_DEPEND, [EVENT_JOBSPEC_UPDATE] = JOB_DEPEND,
         [EVENT_DEPEND] = JOB_PRIORITY, [EVENT_FATAL] = JOB_CLEANUP},
    [ROW_PRIORITY] = {REMARKS(JOB_PRIORITY), [EVENT_PRIORITY] = JOB_SCHED,
                      [EVENT_FATAL] = JOB_CLEANUP},
    [ROW_SCHED] =
        {REMARKS(JOB_SCHED), [EVENT_URGENCY] = JOB_SCHED,
         [EVENT_PRIORITY] = JOB_SCHED, [EVENT_JOBSPEC_UPDATE] = JOB_SCHED,
         [EVENT_ALLOC] = JOB_RUN, [EVENT_FATAL] = JOB_CLEANUP},
    [ROW_RUN] =
        {REMARKS(JOB_RUN), [EVENT_PROLOG_START] = JOB_RUN,
         [EVENT_PROLOG_FINISH] = JOB_RUN, [EVENT_START] = JOB_RUN,
         [EVENT_JOBSPEC_UPDATE] = JOB_RUN, [EVENT_RESOURCE_UPDATE] = JOB_RUN,
         [EVENT_FINISH] = JOB_CLEANUP, [EVENT_SETBACK] = JOB_CLEANUP,
         [EVENT_FATAL] = JOB_CLEANUP},
    [ROW_CLEANUP] =
        {REMARKS(JOB_CLEANUP), [EVENT_PROLOG_FINISH] = JOB_CLEANUP,
         [EVENT_START] = JOB_CLEANUP, [EVENT_FINISH] = JOB_CLEANUP,
         [EVENT_EPILOG_START] = JOB_CLEANUP,
         [EVENT_EPILOG_FINISH] = JOB_CLEANUP, [EVENT_RELEASE] = JOB_CLEANUP,
         [EVENT_FREE] = JOB_CLEANUP, [EVENT_FATAL] = JOB_CLEANUP,
         [EVENT_RETRY] = JOB_SCHED, [EVENT_CLEAN] = JOB_INACTIVE},
};

static const struct {
    const char *stored;
    const char *lines[2][2]; /* by view */
} names[EVENT_COUNT] = {
    [EVENT_SUBMIT] = {"submit", {{"submit"}}},
    [EVENT_VALIDATE] = {"validate", {{"validate"}}},
    [EVENT_DEPEND] = {"depend", {{"depend"}}},
    [EVENT_PRIORITY] = {"priority", {{"priority"}}},
    [EVENT_ALLOC] = {"alloc", {{"alloc"}, {"init", "starting"}}},
    [EVENT_START] = {"start", {{"start"}, {"shell.init", "shell.start"}}},
    [EVENT_FINISH] = {"finish", {{"finish"}, {"complete"}}},
    [EVENT_RELEASE] = {"release", {{"release"}}},
    [EVENT_FREE] = {"free", {{"free"}, {"done"}}},
    [EVENT_CLEAN] = {"clean", {{"clean"}}},
    [EVENT_FATAL] = {"fatal", {{"exception"}}},
    [EVENT_WARNING] = {"warning", {{"exception"}}},
    [EVENT_SETBACK] = {"setback", {{"exception"}}},
    [EVENT_RETRY] = {"retry"},
    [EVENT_DEPENDENCY_ADD] = {"dependency-add", {{"dependency-add"}}},
    [EVENT_DEPENDENCY_REMOVE] = {"dependency-remove", {{"dependency-remove"}}},
    [EVENT_URGENCY] = {"urgency", {{"urgency"}}},
    [EVENT_JOBSPEC_UPDATE] = {"jobspec-update", {{"jobspec-update"}}},
    [EVENT_RESOURCE_UPDATE] = {"resource-update", {{"resource-update"}}},
    [EVENT_MEMO] = {"memo", {{"memo"}}},
    [EVENT_PROLOG_START] = {"prolog-start", {{"prolog-start"}}},
    [EVENT_PROLOG_FINISH] = {"prolog-finish", {{"prolog-finish"}}},
    [EVENT_EPILOG_START] = {"epilog-start", {{"epilog-start"}}},
    [EVENT_EPILOG_FINISH] = {"epilog-finish", {{"epilog-finish"}}},
};

void history_clear(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        json_decref(history->entries[i].context);
    free(history->entries);
    *history = (struct history){0};
}

static bool is_hidden(const struct history *history, enum job_event event)
{
    const struct history_entry *start;

    switch (event) {
    case EVENT_ALLOC:
    case EVENT_PROLOG_START:
    case EVENT_PROLOG_FINISH:
        return history->attempt > 0;
    case EVENT_START:
        return history->attempt > 0 && history_find(history, EVENT_START);
    case EVENT_EPILOG_START:
        return !history_find(history, EVENT_FINISH) &&
               !history_find(history, EVENT_FATAL);
    case EVENT_EPILOG_FINISH:
        start = history_find(history, EVENT_EPILOG_START);
        return !start || start->hidden;
    default:
        return false;
    }
}

int history_apply(struct history *history, enum job_event event,
                  double timestamp, json_t *context, struct error *err)
{
    enum job_state next = next_state[ffs((int)history->state)][event];

    if (!next) {
        json_decref(context);
        return fail(err, "the event %s cannot happen in the state %s",
                    names[event].stored, job_state_label(history->state)->name);
    }
    bool hidden = is_hidden(history, event);
    history->state = next;
    history->entries =
        xgrow(history->entries, history->count, sizeof(*history->entries));
    history->entries[history->count++] = (struct history_entry){
        timestamp, event, hidden, history->attempt, context};
    if (event == EVENT_RETRY)
        history->attempt++;
    else if (event == EVENT_SUBMIT || event == EVENT_URGENCY)
        history->urgency =
            (int)json_integer_value(json_object_get(context, "urgency"));
    return 0;
}

const struct history_entry *history_find(const struct history *history,
                                         enum job_event event)
{
    bool first = event == EVENT_FATAL || event == EVENT_WARNING;

    for (size_t n = 0; n < history->count; n++) {
        size_t i = first ? n : history->count - 1 - n;
        if (history->entries[i].event == event)
            return &history->entries[i];
    }
    return NULL;
}

bool history_has_now(const struct history *history, enum job_event event)
{
    const struct history_entry *entry = history_find(history, event);
    return entry && entry->attempt == history->attempt;
}

double history_time(const struct history *history, enum job_event event)
{
    const struct history_entry *entry = history_find(history, event);
    return entry ? entry->timestamp : 0;
}

json_t *history_value(const struct history *history, enum job_event event,
                      const char *key)
{
    const struct history_entry *entry = history_find(history, event);
    return entry ? json_object_get(entry->context, key) : NULL;
}

int history_result(const struct history *history)
{
    const char *cause =
        json_string_value(history_value(history, EVENT_FATAL, "type"));

    if (history->state != JOB_INACTIVE)
        return 0;
    if (cause)
        return streq(cause, "cancel")    ? JOB_CANCELED
               : streq(cause, "timeout") ? JOB_TIMEOUT
                                         : JOB_FAILED;
    return json_integer_value(history_value(history, EVENT_FINISH, "status"))
               ? JOB_FAILED
               : JOB_COMPLETED;
}

char *history_encode(const struct history *history)
{
    struct buffer text = {0};

    for (size_t i = 0; i < history->count; i++) {
        const struct history_entry *entry = &history->entries[i];

        buffer_add_text(&text, i == 0 ? "[[" : "],[");
        buffer_add_digits(&text, llround(entry->timestamp * 1e6), 10);
        buffer_add_text(&text, "e-6,\"");
        buffer_add_text(&text, names[entry->event].stored);
        buffer_add_text(&text, "\",");
        buffer_add_digits(&text, entry->attempt, 10);
        if (entry->context) {
            AUTO(free) char *context = json_print(entry->context);
            buffer_add_text(&text, ",");
            buffer_add_text(&text, context);
        }
    }
    buffer_add_text(&text, "]]");
    return buffer_finish(&text);
}

int history_replay(struct history *history, json_t *json, struct error *err)
{
    size_t index;
    json_t *item;

    json_array_foreach (json, index, item) {
        enum job_event event = 0;
        const char *name;
        double timestamp;

        if (json_take_apart(item, "job log", err, "[F s i]", &timestamp, &name,
                            &history->attempt) < 0)
            return -1;
        while (event < EVENT_COUNT && !streq(name, names[event].stored))
            event++;
        if (event == EVENT_COUNT)
            return fail(err, "a job log has the unknown event '%s'", name);
        if (history_apply(history, event, timestamp,
                          json_incref(json_array_get(item, 3)), err) < 0)
            return -1;
    }
    return history->state ? 0 : fail(err, "a job log is empty");
}

json_t *history_context(const struct history_entry *entry)
{
    if (entry->event == EVENT_FINISH) /* scripts expect the status alone */
        return xpack("{s:O*}", "status",
                     json_object_get(entry->context, "status"));
    return entry->event == EVENT_ALLOC ? NULL : json_incref(entry->context);
}

void history_view(struct buffer *log, const struct history_entry *entry,
                  enum history_view view)
{
    const char *const *lines = names[entry->event].lines[view];

    if (entry->hidden)
        return;
    AUTO(json) json_t *context = history_context(entry);
    for (size_t i = 0; i < ARRAY_SIZE(names[0].lines[0]) && lines[i]; i++)
        event_encode(log, &(struct event){entry->timestamp, lines[i], context});
}

bool history_shows(const struct history_entry *entry, enum history_view view,
                   const char *name)
{
    const char *const *lines = names[entry->event].lines[view];

    return !entry->hidden && ((lines[0] && streq(lines[0], name)) ||
                              (lines[1] && streq(lines[1], name)));
}

const char *history_name(const struct history_entry *entry)
{
    return entry->hidden ? NULL : names[entry->event].lines[VIEW_MAIN][0];
}
