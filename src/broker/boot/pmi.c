/* pmi.c - brokers meet through their launcher's PMI.
 *
 * First each publishes a card: its public key and its host.  A parent then
 * knows whether its children are all on its own host, listens accordingly, and
 * publishes where. */
#include <sys/utsname.h>

#include "broker/attrs.h"
#include "broker/boot/boot.h"
#include "broker/boot/session.h"
#include "broker/overlay/overlay.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/pmi/slices.h"

/* The fields of a card.  A test instance may give a broker a made-up name. */
enum { CARD_KEY, CARD_MACHINE, CARD_NAME, CARD_FIELDS };

#define CARD "flux.card"
#define ENDPOINT "flux.endpoint"

struct meeting {
    struct broker *broker;
    struct session *session;
    struct utsname system;
};

/* Each of these three explains a failure of the launcher. */

static int put(struct meeting *meeting, const char *name, const char *text,
               struct error *err)
{
    if (pmi_slices_put(meeting->session->pmi, name, text, err) < 0)
        return session_explain(meeting->session, err);
    return 0;
}

static char *get(struct meeting *meeting, const char *name, uint32_t rank,
                 struct error *err)
{
    char *text = pmi_slices_get(meeting->session->pmi, (int)rank, name, err);

    if (!text)
        session_explain(meeting->session, err);
    return text;
}

static int barrier(struct meeting *meeting, struct error *err)
{
    if (pmi_client_barrier(meeting->session->pmi, err) < 0)
        return session_explain(meeting->session, err);
    return 0;
}

static char *make_card(struct meeting *meeting)
{
    struct broker *broker = meeting->broker;

    return xasprintf("%s\n%s\n%s", overlay_public_key(broker->overlay),
                     meeting->system.nodename,
                     env_get(&broker->attrs, "hostname"));
}

static int get_card(struct meeting *meeting, uint32_t rank, struct strv *card,
                    struct error *err)
{
    AUTO(free) char *text = rank == meeting->broker->rank
                                ? make_card(meeting)
                                : get(meeting, CARD, rank, err);

    if (!text)
        return -1;
    strv_split(card, text, "\n");
    if (card->count != CARD_FIELDS)
        return fail(err, "PMI: rank %u is not a broker like this one", rank);
    return 0;
}

static bool is_here(const struct meeting *meeting, const struct strv *card)
{
    return streq(card->items[CARD_MACHINE], meeting->system.nodename);
}

/* Clears *all_here unless those below the rank's children are on this host. */
static int check_descendants(struct meeting *meeting, uint32_t rank,
                             bool *all_here, struct error *err)
{
    struct tree_shape shape = overlay_shape(meeting->broker->overlay);

    for (uint32_t child = 0;
         *all_here && (child = tree_shape_next_child(shape, rank, child));) {
        AUTO(strv) struct strv card = {0};
        if (rank != meeting->broker->rank) {
            if (get_card(meeting, child, &card, err) < 0)
                return -1;
            *all_here = is_here(meeting, &card);
        }
        if (check_descendants(meeting, child, all_here, err) < 0)
            return -1;
    }
    return 0;
}

static int await_children(struct meeting *meeting, struct error *err)
{
    struct overlay *overlay = meeting->broker->overlay;
    const struct tree *tree = overlay_tree(overlay);
    bool all_here = true;

    if (tree_count_children(tree) == 0)
        return 0;
    for (size_t i = 0; i < tree_count_children(tree); i++) {
        uint32_t rank = tree_child(tree, i)->peer.rank;
        AUTO(strv) struct strv card = {0};
        if (get_card(meeting, rank, &card, err) < 0 ||
            overlay_authorize(overlay, rank, card.items[CARD_KEY], err) < 0)
            return -1;
        all_here = all_here && is_here(meeting, &card);
    }
    /* Any descendant may come to call us, if those in between are lost. */
    if (all_here &&
        check_descendants(meeting, meeting->broker->rank, &all_here, err) < 0)
        return -1;
    if (overlay_listen(overlay, all_here, err) < 0)
        return -1;
    return put(meeting, ENDPOINT,
               env_get(&meeting->broker->attrs, "tbon.endpoint"), err);
}

static int call_parent(struct meeting *meeting, struct error *err)
{
    struct broker *broker = meeting->broker;
    uint32_t rank = tree_parent(overlay_tree(broker->overlay))->peer.rank;
    AUTO(free) char *endpoint = get(meeting, ENDPOINT, rank, err);
    AUTO(strv) struct strv card = {0};

    if (!endpoint || get_card(meeting, rank, &card, err) < 0)
        return -1;
    env_set_number(&broker->attrs, "tbon.parent-is-local",
                   is_here(meeting, &card));
    return overlay_connect(broker->overlay, endpoint, card.items[CARD_KEY],
                           err);
}

/* Rank 0 alone reads every card; the tree hands the result down. */
static int list_hosts(struct meeting *meeting, struct error *err)
{
    struct broker *broker = meeting->broker;
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv machines = {0};

    for (uint32_t rank = 0; rank < broker->size; rank++) {
        AUTO(strv) struct strv card = {0};
        if (get_card(meeting, rank, &card, err) < 0)
            return -1;
        strv_add(&machines, card.items[CARD_MACHINE]);
        strv_add(&names, card.items[CARD_NAME]);
    }
    boot_set_hosts(broker, &names, &machines);
    return 0;
}

static int exchange(struct meeting *meeting, struct error *err)
{
    AUTO(free) char *card = make_card(meeting);

    if (put(meeting, CARD, card, err) < 0 || barrier(meeting, err) < 0 ||
        await_children(meeting, err) < 0)
        return -1;
    return barrier(meeting, err);
}

static int meet(struct meeting *meeting, struct error *err)
{
    struct broker *broker = meeting->broker;
    struct pmi_client *pmi = meeting->session->pmi;
    AUTO(free) char *level = pmi_client_get(pmi, "flux.instance-level", NULL);

    if (level) /* only the shell of a Flux job serves it */
        env_set(&broker->attrs, "instance-level", level);
    if (overlay_create(broker, pmi_client_rank(pmi), pmi_client_size(pmi),
                       err) < 0 ||
        (broker->size > 1 && exchange(meeting, err) < 0) ||
        (broker->rank > 0 ? call_parent : list_hosts)(meeting, err) < 0)
        return -1;
    if (session_finish(meeting->session, err) < 0)
        return session_explain(meeting->session, err);
    return 0;
}

static int join(struct broker *broker, struct error *err)
{
    AUTO(free) char *timeout =
        xstrdup(env_get(&broker->attrs, "broker.phase-timeout"));
    AUTO(session) struct session *session = session_open(timeout, err);
    struct meeting meeting = {.broker = broker, .session = session};

    if (!session)
        return -1;
    env_set(&broker->attrs, "broker.boot-method", session->method);
    if (!session->pmi)
        return boot_alone.join(broker, err);
    uname(&meeting.system);
    return meet(&meeting, err);
}

const struct boot_method boot_pmi = {"simple", session_is_needed, join};
