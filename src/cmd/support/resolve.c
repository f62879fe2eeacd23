#include "cmd/support/resolve.h"

#include "cmd/support/events.h"
#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"
#include "common/message/uri.h"

/* What a target's query says. */
struct wishes {
    bool local, remote, wait;
};

/* NULL if the broker has none. */
static char *ask_attr(struct client *client, const char *name)
{
    struct error err;
    const char *value = NULL;
    AUTO(msg) struct msg *response = client_call(
        client, msg_request(RANK_ANY, "attr.get", xpack("{s:s}", "name", name)),
        &err);

    if (!response && err.code == ENOENT)
        return NULL;
    if (!response || msg_unpack(response, &err, "{s:s}", "value", &value) < 0)
        die("%s", err.text);
    return xstrdup(value);
}

char *resolve_reported(struct client *client, const char *via, const char *uri)
{
    const char *proxied = getenv("FLUX_PROXY_REMOTE");
    AUTO(uri) struct uri parts = {0};

    if (uri_decode(&parts, via, NULL) == 0 && parts.authority)
        return uri_to_remote(uri, parts.authority);
    /* The variable may have come along into a job, where there is no proxy. */
    AUTO(free) char *own = proxied ? ask_attr(client, "local-uri") : NULL;
    return own && !streq(own, via) ? uri_to_remote(uri, proxied) : xstrdup(uri);
}

char *resolve_posted(const json_t *job)
{
    const char *uri =
        json_string_value(json_path_get(job, "annotations.user.uri"));

    return uri ? uri_to_preferred(uri) : NULL;
}

static struct client *open_client(const char *uri)
{
    struct error err;
    struct client *client = client_connect(uri, &err);

    if (!client)
        die("%s", err.text);
    return client;
}

/* NULL at the top. */
static char *find_parent(const char *uri)
{
    AUTO(client) struct client *client = open_client(uri);
    AUTO(free) char *parent = ask_attr(client, "parent-uri");

    return parent ? resolve_reported(client, uri, parent) : NULL;
}

static void stop_at_uri(void *client, struct msg *response)
{
    AUTO(event) struct event event = {0};

    if (!events_next(response, &event) || streq(event.name, "finish") ||
        (streq(event.name, "memo") && json_object_get(event.context, "uri")))
        client_stop(client);
}

static char *find_child(const char *uri, const char *name, bool wait)
{
    json_int_t id = cli_jobid(name);
    struct error err;

    if (wait) {
        AUTO(client) struct client *watcher = open_client(uri);
        events_watch(watcher, id, "eventlog", stop_at_uri, watcher);
        check(client_run(watcher, &err), &err);
    }
    AUTO(client) struct client *client = open_client(uri);
    AUTO(json) json_t *job =
        job_require(client, id, xpack("[ss]", "state", "annotations"));
    json_int_t state = json_integer_at(job, "state");
    if (state & JOB_PENDING)
        die("%s: job is not running yet ('flux uri --wait' waits for it)",
            JOBID(id));
    if (!(state & JOB_RUNNING))
        die("%s: job is not running", JOBID(id));
    char *child = resolve_posted(job);
    if (!child)
        die("%s: job has no URI: it is not an instance, or is still starting "
            "('flux uri --wait' waits for it)",
            JOBID(id));
    return child;
}

/* Takes next, which may be NULL to stay.  Returns whether it moved. */
static bool move(char **uri, char *next, const struct wishes *wishes)
{
    AUTO(free) char *found = next;

    if (!found)
        return false;
    free(*uri);
    *uri = wishes->local ? uri_to_local(found) : xstrdup(found);
    return true;
}

static char *follow_path(const char *path, const struct wishes *wishes)
{
    AUTO(strv) struct strv steps = {0};
    char *uri = xstrdup(cli_uri());

    strv_split(&steps, path, "/");
    while (*path == '/' && move(&uri, find_parent(uri), wishes))
        continue;
    for (size_t i = 0; i < steps.count; i++) {
        if (streq(steps.items[i], ".."))
            move(&uri, find_parent(uri), wishes);
        else if (!streq(steps.items[i], "."))
            move(&uri, find_child(uri, steps.items[i], wishes->wait), wishes);
    }
    return uri;
}

/* Cuts the query off.  A socket's path may have a '?' of its own. */
static void read_query(char *target, struct wishes *wishes)
{
    AUTO(strv) struct strv words = {0};
    char *mark = strrchr(target, '?');

    strv_split(&words, mark ? mark + 1 : "", "&");
    for (size_t i = 0; i < words.count; i++) {
        char *word = words.items[i];
        word[strcspn(word, "=")] = '\0';
        bool *wish = streq(word, "local")    ? &wishes->local
                     : streq(word, "remote") ? &wishes->remote
                     : streq(word, "wait")   ? &wishes->wait
                                             : NULL;
        if (!wish && uri_is_native(target))
            return;
        if (!wish)
            die("unknown query '%s' (there are local, remote and wait)", word);
        *wish = true;
    }
    if (mark)
        *mark = '\0';
}

static char *find(const char *target, const struct wishes *wishes)
{
    static const struct {
        const char *scheme;
        char *(*find)(const char *rest);
    } schemes[] = {{"pid:", resolve_pid},
                   {"slurm:", resolve_slurm},
                   {"slurm-here:", resolve_slurm_here}};
    AUTO(uri) struct uri parts = {0};
    struct error err;

    if (uri_is_native(target) && uri_decode(&parts, target, &err) < 0)
        die("%s: %s", target, err.text);
    if (parts.path)
        return xstrdup(target);
    for (size_t i = 0; i < ARRAY_SIZE(schemes); i++)
        if (text_after(target, schemes[i].scheme))
            return schemes[i].find(text_after(target, schemes[i].scheme));
    const char *path = text_after(target, "jobid:") ?: target;
    if (strchr(path, ':'))
        die("%s: unknown scheme (there are jobid:, pid:, slurm:, local:// and "
            "ssh://)",
            target);
    if (!*path)
        die("the target is empty");
    return follow_path(path, wishes);
}

char *resolve_target(const char *target, bool wait)
{
    struct wishes wishes = {getenv("FLUX_URI_RESOLVE_LOCAL") != NULL,
                            .wait = wait};
    AUTO(free) char *bare = xstrdup(target);

    read_query(bare, &wishes);
    AUTO(free) char *uri = find(bare, &wishes);
    return wishes.remote  ? uri_to_remote(uri, NULL)
           : wishes.local ? uri_to_local(uri)
                          : STEAL(uri);
}
