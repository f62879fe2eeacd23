#include "broker/boot/config_hosts.h"

#include "broker/module.h"
#include "broker/tables.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

void config_hosts_clear(struct config_hosts *all)
{
    strv_clear(&all->names);
    free(all->hosts);
    free(all->parents);
    json_decref(all->ranks);
    *all = (struct config_hosts){0};
}

int config_hosts_find(const struct config_hosts *all, const char *name)
{
    json_t *rank = json_object_get(all->ranks, name);
    return rank ? (int)json_integer_value(rank) : -1;
}

static json_t *setting(const struct config_hosts *all, const char *name)
{
    return json_object_get(json_object_get(all->config->values, "bootstrap"),
                           name);
}

static int check_strings(const struct config *config, const char *key,
                         json_t *table, const char *const *names,
                         struct error *err)
{
    for (; *names; names++) {
        json_t *value = json_object_get(table, *names);
        AUTO(free) char *path = xasprintf("%s.%s", key, *names);
        if (value && json_string_length(value) == 0)
            return config_fail(config, err, path,
                               "it must be a string, and not empty");
    }
    return 0;
}

static int check_table(const struct config_hosts *all, struct error *err)
{
    const struct config *config = all->config;
    json_t *table = json_object_get(config->values, "bootstrap");
    json_t *port = setting(all, "default_port"), *hosts = setting(all, "hosts");
    json_t *ipv6 = setting(all, "enable_ipv6");

    if (tables_check_keys(config, "bootstrap", table,
                          NAMES("curve_cert", "default_bind", "default_connect",
                                "default_port", "enable_ipv6", "hosts"),
                          err) < 0 ||
        check_strings(config, "bootstrap", table,
                      NAMES("curve_cert", "default_bind", "default_connect"),
                      err) < 0)
        return -1;
    if (port &&
        (json_integer_value(port) < 1 || json_integer_value(port) > UINT16_MAX))
        return config_fail(config, err, "bootstrap.default_port",
                           "it must be a number from 1 to 65535");
    if (ipv6 && !json_is_boolean(ipv6))
        return config_fail(config, err, "bootstrap.enable_ipv6",
                           "it must be true or false");
    if (hosts && !json_is_array(hosts))
        return config_fail(config, err, "bootstrap.hosts",
                           "it must be an array of tables, like "
                           "[{host = \"node[0-3]\"}]");
    return 0;
}

static struct config_host *find_or_add(struct config_hosts *all,
                                       const char *name)
{
    int rank = config_hosts_find(all, name);

    if (rank < 0) {
        rank = (int)all->names.count;
        all->hosts = xgrow(all->hosts, rank, sizeof(*all->hosts));
        all->hosts[rank] = (struct config_host){0};
        json_object_set_new(all->ranks, name, json_integer(rank));
        strv_add(&all->names, name);
    }
    return &all->hosts[rank];
}

/* An entry adds to what earlier ones have said of a host. */
static int read_entry(struct config_hosts *all, size_t index, json_t *entry,
                      struct error *err)
{
    const char *const *known = NAMES("host", "bind", "connect", "parent");
    AUTO(free) char *key = xasprintf("bootstrap.hosts[%zu]", index);
    const char *list = json_string_value(json_object_get(entry, "host"));
    AUTO(strv) struct strv names = {0};

    if (tables_check_keys(all->config, key, entry, known, err) < 0 ||
        check_strings(all->config, key, entry, known, err) < 0)
        return -1;
    if (!list)
        return config_fail(all->config, err, key, "the key host is missing");
    if (hostlist_decode(&names, list, err) < 0)
        return config_fail(all->config, err, key, "%s", err->text);
    for (size_t i = 0; i < names.count; i++) {
        struct config_host *host = find_or_add(all, names.items[i]);
        host->entry = index;
        json_unpack(entry, "{s?s s?s s?s}", "bind", &host->bind, "connect",
                    &host->connect, "parent", &host->parent);
    }
    return 0;
}

static int refuse_host(const struct config_hosts *all, uint32_t rank,
                       const char *problem, struct error *err)
{
    AUTO(free) char *key =
        xasprintf("bootstrap.hosts[%zu]", all->hosts[rank].entry);

    return config_fail(all->config, err, key, "%s: %s", all->names.items[rank],
                       problem);
}

static int find_parents(struct config_hosts *all, struct error *err)
{
    uint32_t size = all->names.count;

    all->parents = xcalloc(size + 1, sizeof(*all->parents));
    for (uint32_t rank = 0; rank < size; rank++) {
        const char *name = all->hosts[rank].parent;
        if (!name)
            continue;
        int parent = config_hosts_find(all, name);
        if (parent < 0) {
            AUTO(free) char *problem =
                xasprintf("its parent, '%s', is not among the hosts", name);
            return refuse_host(all, rank, problem, err);
        }
        if (rank == 0)
            return refuse_host(all, 0, "the first host cannot have a parent",
                               err);
        all->parents[rank] = parent;
        all->names_parents = true;
        /* The links so far have no loop, so any that there is has this one. */
        for (uint32_t above = parent; above > 0; above = all->parents[above])
            if (above == rank)
                return refuse_host(all, rank, "it would be its own ancestor",
                                   err);
    }
    return 0;
}

int config_hosts_read(struct config_hosts *all, const struct config *config,
                      struct error *err)
{
    json_t *entry;
    size_t index;

    *all = (struct config_hosts){.config = config, .ranks = json_object()};
    if (check_table(all, err) < 0)
        return -1;
    all->cert_path = json_string_value(setting(all, "curve_cert"));
    all->ipv6 = json_is_true(setting(all, "enable_ipv6"));
    json_array_foreach (setting(all, "hosts"), index, entry)
        if (read_entry(all, index, entry, err) < 0)
            return -1;
    if (all->names.count > 1 && !all->cert_path)
        return config_fail(config, err, "bootstrap",
                           "several hosts need a curve_cert (make one with "
                           "'flux keygen')");
    return find_parents(all, err);
}

char *config_hosts_endpoint(const struct config_hosts *all, uint32_t rank,
                            const char *which, struct error *err)
{
    const struct config_host *host = &all->hosts[rank];
    AUTO(free) char *fallback = xasprintf("default_%s", which);
    const char *own = streq(which, "bind") ? host->bind : host->connect;
    const char *pattern = own ? own : json_string_value(setting(all, fallback));
    json_t *port = setting(all, "default_port");

    if (!pattern || (!port && strstr(pattern, "%p"))) {
        AUTO(free) char *problem =
            pattern ? xasprintf("'%s' needs a default_port", pattern)
                    : xasprintf("it has children, so it needs %s or %s", which,
                                fallback);
        refuse_host(all, rank, problem, err);
        return NULL;
    }
    AUTO(free) char *digits = xasprintf("%d", (int)json_integer_value(port));
    AUTO(free) char *with_port = text_replace(pattern, "%p", digits);
    return text_replace(with_port, "%h", all->names.items[rank]);
}
