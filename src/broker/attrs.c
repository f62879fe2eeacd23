#include "broker/attrs.h"

#include <sodium.h>
#include <sys/utsname.h>

#include "broker/log.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/install.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/format/hostlist.h"

static int check_text(const char *value, struct error *err)
{
    return *value ? 0 : fail(err, "the value is empty");
}

static int check_flag(const char *value, struct error *err)
{
    return text_to_int(value, 0, 1, &(int64_t){0}, err);
}

static int check_level(const char *value, struct error *err)
{
    return text_to_int(value, -1, LOG_DEBUG, &(int64_t){0}, err);
}

static int check_count(const char *value, struct error *err)
{
    return text_to_int(value, 1, 1 << 20, &(int64_t){0}, err);
}

static int check_size(const char *value, struct error *err)
{
    return text_to_size(value, &(int64_t){0}, err);
}

static int check_timeout(const char *value, struct error *err)
{
    double seconds;

    if (duration_decode(value, &seconds, err) < 0)
        return -1;
    return seconds > 0 ? 0 : fail(err, "the time must be more than zero");
}

static int check_host(const char *value, struct error *err)
{
    AUTO(strv) struct strv hosts = {0};

    if (hostlist_decode(&hosts, value, err) < 0)
        return -1;
    if (hosts.count != 1 || !streq(hosts.items[0], value))
        return fail(err, "'%s' is not one host name", value);
    return 0;
}

static int check_file(const char *value, struct error *err)
{
    return access(value, R_OK) == 0 ? 0
                                    : fail(err, "cannot read %s: %m", value);
}

static int check_uri(const char *value, struct error *err)
{
    return text_after(value, "local:///")
               ? 0
               : fail(err, "'%s' must be local:// and an absolute path", value);
}

static int check_topo(const char *value, struct error *err)
{
    const char *fanout = text_after(value, "kary:");

    if (streq(value, "custom"))
        return 0;
    if (!fanout || text_to_int(fanout, 0, INT32_MAX, &(int64_t){0}, NULL) < 0)
        return fail(err, "'%s' is not a tree shape (write it like kary:32)",
                    value);
    return 0;
}

static const struct attr {
    const char *name;
    int (*check)(const char *value, struct error *err); /* NULL: read-only */
    const char *initial;
    enum {
        START_UP, /* read once, so flux setattr needs --force */
        PINNED,   /* in use: not even with --force */
        RUNTIME,  /* read at each use */
    } change;
} known[] = {
    {"broker.boot-method"},
    {"broker.grace-period", check_timeout},
    {"broker.mapping"},
    {"broker.phase-timeout", check_timeout, "60s"},
    {"broker.pid"},
    {"broker.quorum", check_count},
    {"broker.rc2_none", check_flag},
    {"broker.starttime"},
    {"broker.uuid"},
    {"conf.shell_initrc", check_file},
    {"config.path", check_text, NULL, RUNTIME},
    {"content.hash", NULL, "sha1"},
    {"expiration", NULL, "0", RUNTIME},
    {"hostlist"},
    {"hostname", check_host, NULL, PINNED},
    {"instance-level", NULL, "0"},
    {"jobid"},
    {"jobid-path", NULL, "/"},
    {"kvs.limit", check_size, "1G"},
    {"local-uri", check_uri, NULL, PINNED},
    {"log-filename", check_text},
    {"log-forward-level", check_level, "3", RUNTIME},
    {"log-level", check_level, "7", RUNTIME},
    {"log-ring-size", check_count, "1024"},
    {"log-stderr-level", check_level, "3", RUNTIME},
    {"output.limit", check_size, "1G", RUNTIME},
    {"parent-uri"},
    {"rank"},
    {"rundir", check_text, NULL, PINNED},
    {"rundir-cleanup", check_flag, NULL, RUNTIME},
    {"security.owner"},
    {"size"},
    {"slurm.poll-interval", check_timeout, "60s", RUNTIME},
    {"statedir", check_text, NULL, PINNED},
    {"tbon.descendants"},
    {"tbon.endpoint"},
    {"tbon.level"},
    {"tbon.maxlevel"},
    {"tbon.parent-endpoint"},
    {"tbon.parent-is-local"},
    {"tbon.prefertcp", check_flag, "0"},
    {"tbon.timeout", check_timeout, "15s"},
    {"tbon.topo", check_topo, "kary:32"},
    {"version", NULL, FLUX_COMPATIBLE_VERSION},
};

/* name ends at any '='. */
static const struct attr *find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        const char *rest = text_after(name, known[i].name);
        if (rest && (*rest == '=' || !*rest))
            return &known[i];
    }
    return NULL;
}

/* Version 4 of RFC 4122. */
static char *make_uuid(void)
{
    uint16_t words[8] = {0};

    randombytes_buf(words, sizeof(words));
    return xasprintf("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", words[0],
                     words[1], words[2], words[3] & 0xfff,
                     (words[4] & 0x3fff) | 0x8000, words[5], words[6],
                     words[7]);
}

void attrs_init(struct broker *broker)
{
    struct env *attrs = &broker->attrs;
    AUTO(free) char *initrc = install_path(INSTALL_INITRC);
    AUTO(free) char *now = xasprintf("%.2f", clock_wall());
    AUTO(free) char *uuid = make_uuid();
    struct utsname system;

    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (known[i].initial)
            env_set(attrs, known[i].name, known[i].initial);
    uname(&system);
    env_set(attrs, "hostname", system.nodename);
    env_set(attrs, "conf.shell_initrc", initrc);
    env_set(attrs, "broker.starttime", now);
    env_set(attrs, "broker.uuid", uuid);
    env_set_number(attrs, "broker.pid", getpid());
    env_set_number(attrs, "security.owner", broker->userid);
}

int attrs_set(struct broker *broker, const char *name, const char *value,
              struct error *err)
{
    const struct attr *attr = find(name);

    if (attr && attr->check(value, err) < 0)
        return -1;
    /* Others read the file, from directories of their own. */
    AUTO(free) char *path =
        attr && attr->check == check_file ? realpath(value, NULL) : NULL;
    env_set(&broker->attrs, name, path ? path : value);
    return 0;
}

int attrs_assign(struct broker *broker, const char *assignment,
                 struct error *err)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return fail(err, "'%s' must be ATTRIBUTE=VALUE", assignment);

    AUTO(free) char *name = xstrndup(assignment, equals - assignment);
    const struct attr *attr = find(name);
    if (attr && !attr->check)
        return fail(err, "the attribute %s is read-only", name);
    if (attrs_set(broker, name, equals + 1, err) < 0)
        return fail(err, "%s: %s", name, err->text);
    env_set(&broker->assigned, name, "");
    return 0;
}

bool attrs_was_assigned(const struct broker *broker, const char *name)
{
    return env_get(&broker->assigned, name) != NULL;
}

/* Whether it only looks like one of ours.  The name ends at any '='. */
static bool is_mistaken(const char *name)
{
    static const char *const ours[] = {"broker.", "tbon.", "log-", "conf.",
                                       "output."};

    for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
        if (text_after(name, ours[i]))
            return !find(name);
    return false;
}

void attrs_warn_of_unknown(struct broker *broker)
{
    for (size_t i = 0; i < broker->assigned.vars.count; i++) {
        const char *entry = broker->assigned.vars.items[i];
        if (is_mistaken(entry))
            log_printf(broker, LOG_ERR,
                       "the attribute %.*s is unknown, and has no effect",
                       (int)strcspn(entry, "="), entry);
    }
    if (!broker->on_its_own &&
        attrs_number(broker, "broker.quorum") != (int)broker->size)
        log_printf(broker, LOG_ERR,
                   "the attribute broker.quorum has no effect: without "
                   "[bootstrap], an instance waits for all of its brokers");
}

int attrs_number(const struct broker *broker, const char *name)
{
    const char *value = env_get(&broker->attrs, name);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

double attrs_duration(const struct broker *broker, const char *name)
{
    double seconds = 0;

    duration_decode(env_get(&broker->attrs, name), &seconds, NULL);
    return seconds;
}

int attrs_fanout(const struct broker *broker)
{
    const char *shape = env_get(&broker->attrs, "tbon.topo");
    const char *digits = text_after(shape, "kary:");
    int fanout = digits ? (int)strtol(digits, NULL, 10) : 0;

    /* kary:0 is flat, and so is custom until [bootstrap] names parents. */
    return fanout ? fanout : (int)broker->size;
}

static int refuse_unknown(const char *name, struct error *err)
{
    const char *names[ARRAY_SIZE(known) + 1] = {0};

    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        names[i] = known[i].name;
    const char *meant = text_closest(name, names);
    if (meant && !streq(meant, name))
        return fail_code(err, ENOENT,
                         "there is no attribute '%s': did you mean '%s'?", name,
                         meant);
    return fail_code(err, ENOENT, "there is no attribute '%s'", name);
}

static int on_get(void *self, struct msg *request, struct error *err)
{
    enum { IMMUTABLE = 1 }; /* a client may keep such a value */
    const char *name, *value;

    if (msg_unpack(request, err, "{s:s}", "name", &name) < 0)
        return -1;
    if (strchr(name, '=') || !(value = module_attr(self, name)))
        return refuse_unknown(name, err);
    const struct attr *attr = find(name);
    bool fixed = attr && attr->change != RUNTIME &&
                 (!attr->check || attr->change == PINNED);
    return module_respond(self, request,
                          xpack("{s:o s:i}", "value", json_text(value), "flags",
                                fixed ? IMMUTABLE : 0));
}

static int on_set(void *self, struct msg *request, struct error *err)
{
    const char *name, *value;
    int force = false;

    if (msg_unpack(request, err, "{s:s s:s s?b}", "name", &name, "value",
                   &value, "force", &force) < 0)
        return -1;
    if (!*name || strchr(name, '='))
        return fail(err, "'%s' cannot be the name of an attribute", name);
    if (is_mistaken(name))
        return refuse_unknown(name, err);

    const struct attr *attr = find(name);
    if (attr && !attr->check)
        return fail_code(err, EPERM, "the attribute %s is read-only", name);
    if (attr &&
        (attr->change == PINNED || (attr->change == START_UP && !force)))
        return fail_code(err, EPERM,
                         "the attribute %s takes effect only at start-up (set "
                         "it with 'flux start -S')",
                         name);
    if (attrs_set(module_broker(self), name, value, err) < 0)
        return fail(err, "%s: %s", name, err->text);
    return module_respond(self, request, NULL);
}

static int on_list(void *self, struct msg *request, struct error *err)
{
    const struct strv *entries = &module_broker(self)->attrs.vars;
    json_t *names = json_array();

    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i];
        json_array_append_new(names, json_stringn(entry, strcspn(entry, "=")));
    }
    return module_respond(self, request, xpack("{s:o}", "names", names));
}

const struct module_type attr_service = {
    .name = "attr",
    .handlers =
        (const struct handler[]){
            {"attr.get", on_get},
            {"attr.set", on_set},
            {"attr.list", on_list},
            {0},
        },
};
