/* overlay.h - joins the tree's logic to the transport, the clock and the rest
 * of the broker.  An instance of one has a tree and no transport. */
#pragma once

#include "broker/broker.h"
#include "broker/overlay/tree.h"

/* Sets broker->overlay, even on failure, and the broker's rank and size. */
int overlay_create(struct broker *broker, uint32_t rank, uint32_t size,
                   struct error *err);

/* The same, for a tree that the attribute tbon.topo cannot describe.  It takes
 * shape.parents. */
int overlay_create_shaped(struct broker *broker, uint32_t rank,
                          struct tree_shape shape, struct error *err);

/* Says goodbye to the parent.  Accepts NULL. */
void overlay_destroy(struct overlay *overlay);

struct tree *overlay_tree(struct overlay *overlay);
struct tree_shape overlay_shape(const struct overlay *overlay);
struct transport *overlay_transport(struct overlay *overlay); /* or NULL */

/* For a boot method.  Listening sets the attribute "tbon.endpoint". */
const char *overlay_public_key(const struct overlay *overlay);
int overlay_authorize(struct overlay *overlay, uint32_t rank, const char *key,
                      struct error *err);
int overlay_listen(struct overlay *overlay, bool children_are_local,
                   struct error *err);
int overlay_listen_at(struct overlay *overlay, const char *endpoint,
                      struct error *err);
int overlay_connect(struct overlay *overlay, const char *endpoint,
                    const char *key, struct error *err);

/* Whether the parent, if there is one, has welcomed us. */
bool overlay_has_joined(const struct overlay *overlay);

/* A parent that has not answered may be gone: do not wait to say goodbye. */
void overlay_give_up_joining(struct overlay *overlay);

/* On rank 0: sends the configuration, and what else all must know, down. */
void overlay_share_facts(struct overlay *overlay);

/* Passes on any change in who is online: to the parent, or as EVENT_ONLINE. */
void overlay_announce(struct overlay *overlay);

/* If event is a true EVENT_ONLINE, reads its ranks. */
bool overlay_is_online_event(struct msg *event, struct idset *online);
