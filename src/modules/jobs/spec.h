/* spec.h - a checked jobspec, which the jobs of an ensemble share.  Jobspecs
 * with equal environments share that too, in memory and in the store. */
#pragma once

#include "common/format/jobspec.h"

struct jobs;

struct digest {
    char hex[33];
};

struct digest digest_of_text(const char *text);

struct spec {
    int references;
    json_t *json;
    struct jobspec parsed;
    struct environment *environment; /* NULL if it has none */
    struct blob *text;               /* use spec_text */
    struct digest digest; /* of all but the environment, once stored */
    bool stored;          /* or at least kept by the store */
    int stored_after;     /* how many purges */
};

/* Keeps json, and may change it, so nobody else may go on using it. */
struct spec *spec_create(struct jobs *jobs, json_t *json, struct error *err);

/* The same, or else the one that it last returned, if that is equal. */
struct spec *spec_share(struct jobs *jobs, json_t *json, struct error *err);

/* From the two documents in the store; environment may be NULL. */
struct spec *spec_load(struct jobs *jobs, json_t *body, json_t *environment,
                       struct error *err);

/* Borrowed until another spec or environment comes, or this is called. */
json_t *spec_parse_environment(struct jobs *jobs, struct blob *text,
                               struct error *err);
void spec_forget_latest(struct jobs *jobs);

/* Fails unless a shell could decode its command and its environment. */
int spec_check_invocation(const struct spec *spec, struct error *err);

/* Both accept NULL. */
struct spec *spec_ref(struct spec *spec);
void spec_unref(struct spec *spec);
DEFINE_AUTO(spec, struct spec *, spec_unref)

/* Printed once, for all the starts.  Borrowed. */
struct blob *spec_text(struct spec *spec);

/* What a copy's shells get: a new reference.  If the number is already all
 * through it, *cc becomes JOBSPEC_NO_CC. */
struct blob *spec_text_for_copy(struct spec *spec, int *cc);

/* Sends the store what it lacks of the spec, to keep. */
void spec_store(struct jobs *jobs, struct spec *spec);

/* The same for a new one, as part of a transaction that may be refused; and the
 * news that it was not. */
void spec_offer(struct jobs *jobs, struct spec *spec);
void spec_note_stored(struct spec *spec);

/* After either, a record refers to spec->digest and to this, unless NULL. */
const char *spec_environment_hash(const struct spec *spec);

/* A copy's jobspec without its environment, which the caller owns. */
json_t *spec_redacted(const struct spec *spec, int cc);
