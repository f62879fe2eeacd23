/* history.h - a job's own log of events, and the state that is a fold over it.
 *
 * No clock and no I/O: live jobs and stored ones go through the same table.
 * The log says which attempt each event belongs to.  The RFC 21 eventlog, which
 * knows of no attempts, is a view of it: the first alloc and start, an
 * exception that is not fatal for each failed attempt, and the last finish. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/json.h"
#include "common/format/jobstate.h"

enum job_event {
    EVENT_SUBMIT,
    EVENT_VALIDATE,
    EVENT_DEPEND,
    EVENT_PRIORITY,
    EVENT_ALLOC,
    EVENT_START,
    EVENT_FINISH,
    EVENT_RELEASE,
    EVENT_FREE,
    EVENT_CLEAN,
    EVENT_FATAL,   /* an exception of severity 0 */
    EVENT_WARNING, /* any other exception */
    EVENT_SETBACK, /* this attempt has failed, and another is to follow */
    EVENT_RETRY,   /* that one begins; the context is the last one's finish */
    EVENT_DEPENDENCY_ADD,
    EVENT_DEPENDENCY_REMOVE,
    EVENT_URGENCY,
    EVENT_JOBSPEC_UPDATE,
    EVENT_RESOURCE_UPDATE,
    EVENT_MEMO,
    EVENT_PROLOG_START,
    EVENT_PROLOG_FINISH,
    EVENT_EPILOG_START,
    EVENT_EPILOG_FINISH,
    EVENT_COUNT
};

struct history_entry {
    double timestamp;
    enum job_event event : 8;
    bool hidden; /* it has no place in RFC 21's story of a single run */
    int attempt;
    json_t *context; /* may be NULL; jobs share it, so it never changes */
};

/* A zeroed one is empty and valid, and its state is 0. */
struct history {
    struct history_entry *entries;
    uint32_t count;
    enum job_state state;
    int attempt, urgency;
};

void history_clear(struct history *history);

/* Takes context, even on failure.  Fails if the event cannot happen now. */
int history_apply(struct history *history, enum job_event event,
                  double timestamp, json_t *context, struct error *err);

/* The one that counts: the first of the exceptions, and the latest of any other
 * event.  NULL, 0 or NULL if there is none. */
const struct history_entry *history_find(const struct history *history,
                                         enum job_event event);
double history_time(const struct history *history, enum job_event event);
json_t *history_value(const struct history *history, enum job_event event,
                      const char *key);

/* Whether the present attempt has had the event. */
bool history_has_now(const struct history *history, enum job_event event);

/* 0 while the job is active. */
int history_result(const struct history *history);

/* For the store: [[TIMESTAMP, NAME, ATTEMPT, CONTEXT?], ...], to the
 * microsecond.  Printing it directly takes a third of the time of building it
 * as JSON.  The history must not be empty.  The caller frees the text. */
char *history_encode(const struct history *history);
int history_replay(struct history *history, json_t *json, struct error *err);

/* The eventlogs that clients know. */
enum history_view { VIEW_MAIN, VIEW_EXEC };

/* What those show of its context, which the caller owns.  May be NULL. */
json_t *history_context(const struct history_entry *entry);

/* Appends the entry's lines in that eventlog, of which there may be none. */
void history_view(struct buffer *log, const struct history_entry *entry,
                  enum history_view view);

/* Whether the entry has a line of this name there. */
bool history_shows(const struct history_entry *entry, enum history_view view,
                   const char *name);

/* Its name in the main eventlog; NULL if it is not there. */
const char *history_name(const struct history_entry *entry);
