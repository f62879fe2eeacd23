/* A broker listens only once its parent has let it in, so that the tree forms
 * from the top down, in whichever order the brokers were started. */
#include "broker/boot/config.h"

#include <signal.h>

#include "broker/attrs.h"
#include "broker/boot/config_hosts.h"
#include "broker/lifecycle.h"
#include "broker/overlay/overlay.h"
#include "broker/overlay/transport.h"
#include "common/base/alloc.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

enum { QUIET_WAIT_MS = 2000 };

static int create_overlay(struct broker *broker, struct config_hosts *all,
                          uint32_t rank, struct error *err)
{
    uint32_t size = all->names.count;

    if (!attrs_was_assigned(broker, "tbon.topo") &&
        !json_path_get(broker->config.values, "tbon.topo"))
        env_set(&broker->attrs, "tbon.topo", "custom");
    if (streq(env_get(&broker->attrs, "tbon.topo"), "custom"))
        return overlay_create_shaped(
            broker, rank, (struct tree_shape){size, size, STEAL(all->parents)},
            err);
    if (all->names_parents && rank == 0)
        lifecycle_say(broker, "bootstrap.hosts: parent has no effect, since "
                              "tbon.topo is not custom");
    return overlay_create(broker, rank, size, err);
}

static int take_cert(struct broker *broker, const struct config_hosts *all,
                     struct error *err)
{
    struct transport *transport = overlay_transport(broker->overlay);
    AUTO(cert) struct cert cert = {0};

    if (cert_load(&cert, all->cert_path, err) < 0 ||
        transport_share_key(transport, &cert, err) < 0)
        return config_fail(&broker->config, err, "bootstrap.curve_cert", "%s",
                           err->text);
    if (all->ipv6)
        transport_enable_ipv6(transport);
    return 0;
}

static int call_parent(struct broker *broker, const struct config_hosts *all,
                       struct error *err)
{
    struct overlay *overlay = broker->overlay;
    struct transport *transport = overlay_transport(overlay);
    uint32_t rank = tree_parent(overlay_tree(overlay))->peer.rank;
    AUTO(free) char *endpoint =
        config_hosts_endpoint(all, rank, "connect", err);
    if (!endpoint)
        return -1;
    AUTO(fd) int cancel =
        signals_open((int[]){SIGINT, SIGTERM, SIGHUP, 0}, err);
    if (cancel < 0 || overlay_connect(overlay, endpoint,
                                      overlay_public_key(overlay), err) < 0)
        return -1;

    AUTO(free) char *parent =
        xasprintf("the parent, %s, at %s", all->names.items[rank], endpoint);
    int result = transport_await_parent(transport, cancel, QUIET_WAIT_MS, err);
    if (result < 0 && err->code == ETIMEDOUT) {
        AUTO(free) char *text = xasprintf("waiting for %s", parent);
        lifecycle_say(broker, text);
        result = transport_await_parent(transport, cancel, -1, err);
    }
    if (result == 0)
        return 0;
    overlay_give_up_joining(overlay);
    return fail_code(err, err->code, "cannot join %s: %s", parent, err->text);
}

/* What is wrong for any parent, each broker says at once. */
static int check_endpoints(struct broker *broker,
                           const struct config_hosts *all, struct error *err)
{
    for (uint32_t rank = 1; rank < broker->size; rank++) {
        uint32_t parent =
            tree_shape_parent(overlay_shape(broker->overlay), rank);
        AUTO(free) char *bind = config_hosts_endpoint(all, parent, "bind", err);
        AUTO(free) char *connect =
            bind ? config_hosts_endpoint(all, parent, "connect", err) : NULL;
        if (!connect)
            return -1;
    }
    return 0;
}

static int link_up(struct broker *broker, const struct config_hosts *all,
                   struct error *err)
{
    if (check_endpoints(broker, all, err) < 0 ||
        take_cert(broker, all, err) < 0 ||
        (broker->rank > 0 && call_parent(broker, all, err) < 0))
        return -1;
    if (tree_count_children(overlay_tree(broker->overlay)) == 0)
        return 0;
    AUTO(free) char *endpoint =
        config_hosts_endpoint(all, broker->rank, "bind", err);
    return overlay_listen_at(broker->overlay, endpoint, err);
}

int config_join(struct broker *broker, struct error *err)
{
    AUTO(config_hosts) struct config_hosts all = {0};
    const char *name = env_get(&broker->attrs, "hostname");

    if (config_hosts_read(&all, &broker->config, err) < 0)
        return -1;
    if (all.names.count == 0)
        return 0;

    AUTO(free) char *hostlist =
        hostlist_encode(all.names.items, all.names.count);
    AUTO(free) char *mapping = xasprintf("[[0,%zu,1,1]]", all.names.count);
    int rank = config_hosts_find(&all, name);
    if (rank < 0)
        return config_fail(&broker->config, err, "bootstrap.hosts",
                           "this host, %s, is not among %s", name, hostlist);
    broker->on_its_own = true;
    env_set(&broker->attrs, "broker.boot-method", "config");
    env_set(&broker->attrs, "hostlist", hostlist);
    env_set(&broker->attrs, "broker.mapping", mapping);
    if (create_overlay(broker, &all, rank, err) < 0 ||
        (broker->size > 1 && link_up(broker, &all, err) < 0))
        return -1;
    return 1;
}
