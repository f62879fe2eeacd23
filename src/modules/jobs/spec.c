#include "modules/jobs/spec.h"

#include <sodium/crypto_generichash.h>
#include <sodium/utils.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/ensemble.h"
#include "modules/jobs/jobs.h"

struct environment {
    struct jobs *jobs;
    int references;
    struct digest digest;
    json_t *json;
    bool checked;
    UT_hash_handle hh;
};

struct digest digest_of_text(const char *text)
{
    unsigned char hash[sizeof(struct digest) / 2];
    struct digest digest;

    crypto_generichash(hash, sizeof(hash), (const unsigned char *)text,
                       strlen(text), NULL, 0);
    sodium_bin2hex(digest.hex, sizeof(digest.hex), hash, sizeof(hash));
    return digest;
}

static struct digest digest_of(const json_t *json)
{
    AUTO(free) char *text = json_print(json);
    return digest_of_text(text);
}

static void unref_environment(struct environment *environment)
{
    if (!environment || --environment->references > 0)
        return;
    HASH_DEL(environment->jobs->environments, environment);
    json_decref(environment->json);
    free(environment);
}

static struct environment *find_environment(struct jobs *jobs, json_t *json)
{
    struct digest digest = digest_of(json);
    struct environment *environment;

    HASH_FIND_STR(jobs->environments, digest.hex, environment);
    if (!environment) {
        environment = xmalloc(sizeof(*environment));
        *environment = (struct environment){jobs, 0, digest, json_incref(json)};
        HASH_ADD_STR(jobs->environments, digest.hex, environment);
    }
    environment->references++;
    return environment;
}

/* Unlike json_equal, this heeds the order. */
static bool is_same(json_t *a, json_t *b)
{
    void *x = json_object_iter(a), *y = json_object_iter(b);

    while (x != y && x && y &&
           streq(json_object_iter_key(x), json_object_iter_key(y)) &&
           json_equal(json_object_iter_value(x), json_object_iter_value(y))) {
        x = json_object_iter_next(a, x);
        y = json_object_iter_next(b, y);
    }
    return x == y;
}

/* Most jobs have the environment of the one before, and comparing is quicker
 * than parsing, printing and hashing. */
static struct environment *note_latest(struct jobs *jobs, json_t *json)
{
    if (!jobs->latest.environment ||
        !is_same(jobs->latest.environment->json, json)) {
        struct environment *environment = find_environment(jobs, json);
        spec_forget_latest(jobs);
        jobs->latest.environment = environment;
    }
    return jobs->latest.environment;
}

void spec_forget_latest(struct jobs *jobs)
{
    spec_unref(STEAL(jobs->latest.spec));
    unref_environment(STEAL(jobs->latest.environment));
    blob_unref(STEAL(jobs->latest.text));
}

json_t *spec_parse_environment(struct jobs *jobs, struct blob *text,
                               struct error *err)
{
    if (jobs->latest.text && blob_equal(jobs->latest.text, text))
        return jobs->latest.environment->json;
    if (json_check_size(text, err) < 0)
        return NULL;
    AUTO(json) json_t *json = json_loads(blob_data(text), 0, NULL);
    if (!json_is_object(json))
        return fail_null(err,
                         "the environment in the bulk must be a JSON object");
    note_latest(jobs, json);
    blob_unref(jobs->latest.text);
    jobs->latest.text = blob_ref(text);
    return jobs->latest.environment->json;
}

struct spec *spec_create(struct jobs *jobs, json_t *json, struct error *err)
{
    AUTO(free) struct spec *spec = xcalloc(1, sizeof(*spec));
    struct invocation_json *invocation = &spec->parsed.invocation;

    if (jobspec_decode(&spec->parsed, json, err) < 0)
        return NULL;
    spec->references = 1;
    spec->json = json_incref(json);
    if (json_is_object(invocation->environment)) {
        spec->environment = note_latest(jobs, invocation->environment);
        spec->environment->references++;
        invocation->environment = spec->environment->json;
        json_object_set(spec->parsed.system, "environment",
                        invocation->environment);
    }
    return STEAL(spec);
}

struct spec *spec_share(struct jobs *jobs, json_t *json, struct error *err)
{
    struct spec *spec = jobs->latest.spec;

    if (spec && json_equal(spec->json, json) &&
        is_same(spec->parsed.invocation.environment,
                json_path_get(json, "attributes.system.environment")))
        return spec_ref(spec);
    spec = spec_create(jobs, json, err);
    spec_unref(jobs->latest.spec);
    jobs->latest.spec = spec_ref(spec);
    return spec;
}

int spec_check_invocation(const struct spec *spec, struct error *err)
{
    AUTO(invocation) struct invocation decoded = {0};
    struct invocation_json json = spec->parsed.invocation;
    struct environment *shared = json.raw ? NULL : spec->environment;

    if (shared && shared->checked)
        json.environment = NULL;
    if (invocation_decode(&decoded, json, err) < 0)
        return -1;
    if (shared)
        shared->checked = true;
    return 0;
}

struct spec *spec_load(struct jobs *jobs, json_t *body, json_t *environment,
                       struct error *err)
{
    AUTO(json) json_t *json =
        environment ? json_deep_copy(body) : json_incref(body);

    if (environment)
        json_object_set(json_path_get(json, "attributes.system"), "environment",
                        environment);
    return spec_create(jobs, json, err);
}

struct spec *spec_ref(struct spec *spec)
{
    if (spec)
        spec->references++;
    return spec;
}

void spec_unref(struct spec *spec)
{
    if (!spec || --spec->references > 0)
        return;
    unref_environment(spec->environment);
    blob_unref(spec->text);
    json_decref(spec->json);
    free(spec);
}

struct blob *spec_text(struct spec *spec)
{
    if (!spec->text)
        spec->text = json_print_blob(spec->json);
    return spec->text;
}

struct blob *spec_text_for_copy(struct spec *spec, int *cc)
{
    if (!ensemble_has_notes(&spec->parsed))
        return blob_ref(spec_text(spec));
    AUTO(json) json_t *own = jobspec_for_cc(spec->json, *cc);
    *cc = JOBSPEC_NO_CC;
    return json_print_blob(own);
}

static void put_document(struct jobs *jobs, const struct digest *digest,
                         json_t *body, bool keep)
{
    struct msg *put =
        store_query("document.put", xpack("[s O]", digest->hex, body));

    store_tell(jobs, keep ? store_keep(put) : put);
}

static void put_documents(struct jobs *jobs, struct spec *spec, bool keep)
{
    const struct environment *environment = spec->environment;
    AUTO(json) json_t *body = jobspec_with_environment(spec->json, NULL);

    spec->digest = digest_of(body);
    spec->stored = keep;
    spec->stored_after = jobs->purges;
    put_document(jobs, &spec->digest, body, keep);
    if (environment)
        put_document(jobs, &environment->digest, environment->json, keep);
}

void spec_store(struct jobs *jobs, struct spec *spec)
{
    if (!spec->stored || spec->stored_after != jobs->purges)
        put_documents(jobs, spec, true);
}

void spec_offer(struct jobs *jobs, struct spec *spec)
{
    put_documents(jobs, spec, false);
}

void spec_note_stored(struct spec *spec)
{
    spec->stored = true;
}

const char *spec_environment_hash(const struct spec *spec)
{
    return spec->environment ? spec->environment->digest.hex : NULL;
}

json_t *spec_redacted(const struct spec *spec, int cc)
{
    AUTO(json) json_t *model = jobspec_with_environment(spec->json, NULL);
    json_t *json = jobspec_for_cc(model, cc);

    json_object_del(json_path_get(json, "attributes.system"), "environment");
    return json;
}
