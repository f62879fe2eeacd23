/* A parent listens before it knows where its children are, so it does on all
 * of its addresses, and each child picks one. */
#include "broker/boot/ssh_card.h"

#include <sys/utsname.h>

#include "broker/boot/boot.h"
#include "broker/overlay/address.h"
#include "broker/overlay/overlay.h"
#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/text.h"

struct card {
    const char *key, *name, *machine;
    const char *addresses; /* between commas, the best first */
    int port;
};

/* The address at which ssh reached this host, or "". */
static char *address_from_ssh(void)
{
    const char *connection = getenv("SSH_CONNECTION");
    AUTO(strv) struct strv fields = {0};

    strv_split(&fields, connection ? connection : "", " ");
    return xstrdup(fields.count == 4 ? fields.items[2] : "");
}

/* Hosts may share a name, and containers a kernel, but hardly both. */
static char *identify_machine(void)
{
    struct utsname system;

    uname(&system);
    return xasprintf("%s/%.8s", system.nodename, process_boot_id());
}

json_t *ssh_card_make(struct broker *broker, struct error *err)
{
    struct overlay *overlay = broker->overlay;
    AUTO(free) char *machine = identify_machine();
    AUTO(free) char *reached_at = address_from_ssh();
    AUTO(strv) struct strv addresses = {0};
    int port = 0;

    if (tree_count_children(overlay_tree(overlay)) > 0) {
        if (address_list(&addresses, reached_at, err) < 0 ||
            overlay_listen_at(overlay, "tcp://*:*", err) < 0)
            return NULL;
        const char *endpoint = env_get(&broker->attrs, "tbon.endpoint");
        port = (int)strtol(strrchr(endpoint, ':') + 1, NULL, 10);
        AUTO(free) char *best =
            xasprintf("tcp://%s:%d",
                      addresses.count ? addresses.items[0] : "127.0.0.1", port);
        env_set(&broker->attrs, "tbon.endpoint", best);
    }
    AUTO(free) char *list = strv_join(&addresses, ",");
    return xpack("{s:s s:o s:o s:s s:i s:i s:i}", "key",
                 overlay_public_key(overlay), "name",
                 json_text(env_get(&broker->attrs, "hostname")), "machine",
                 json_text(machine), "addresses", list, "port", port, "pid",
                 getpid(), "fanout", overlay_shape(overlay).fanout);
}

static int find_card(json_t *cards, uint32_t rank, struct card *card,
                     struct error *err)
{
    AUTO(free) char *key = xasprintf("%u", rank);

    return json_take_apart(json_object_get(cards, key), "a broker's card", err,
                           "{s:s s:s s:s s:s s:i}", "key", &card->key, "name",
                           &card->name, "machine", &card->machine, "addresses",
                           &card->addresses, "port", &card->port);
}

static int call_parent(struct broker *broker, json_t *cards, struct error *err)
{
    uint32_t rank = tree_parent(overlay_tree(broker->overlay))->peer.rank;
    AUTO(free) char *machine = identify_machine();
    AUTO(free) char *reached_at = address_from_ssh();
    AUTO(strv) struct strv addresses = {0};
    struct card parent;

    if (find_card(cards, rank, &parent, err) < 0)
        return -1;
    strv_split(&addresses,
               streq(parent.machine, machine) ? "127.0.0.1" : parent.addresses,
               ",");
    if (addresses.count == 0)
        return fail(err, "the parent, %s, has no IPv4 address but loopback",
                    parent.name);
    AUTO(free) char *endpoint = xasprintf(
        "tcp://%s:%d", address_nearest(&addresses, reached_at), parent.port);
    return overlay_connect(broker->overlay, endpoint, parent.key, err);
}

static int list_hosts(struct broker *broker, json_t *cards, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv machines = {0};
    struct card card;

    for (uint32_t rank = 0; rank < broker->size; rank++) {
        if (find_card(cards, rank, &card, err) < 0)
            return -1;
        strv_add(&machines, card.machine);
        strv_add(&names, card.name);
    }
    boot_set_hosts(broker, &names, &machines);
    return 0;
}

int ssh_card_link_up(struct broker *broker, json_t *cards, struct error *err)
{
    const struct tree *tree = overlay_tree(broker->overlay);
    struct card child;

    for (size_t i = 0; i < tree_count_children(tree); i++) {
        uint32_t rank = tree_child(tree, i)->peer.rank;
        if (find_card(cards, rank, &child, err) < 0 ||
            overlay_authorize(broker->overlay, rank, child.key, err) < 0)
            return -1;
    }
    return (broker->rank > 0 ? call_parent : list_hosts)(broker, cards, err);
}
