/* ration.h - bounds the memory that all clients together hold in a broker.
 *
 * It does nothing until their unfinished messages, or those that they have not
 * read, pass a budget.  Then large messages come in one at a time, and a client
 * that holds memory and has stopped is disconnected. */
#pragma once

#include "common/message/channel.h"

/* With this much unread, a client is far behind. */
enum { RATION_BEHIND_BYTES = 4 << 20 };

struct ration;
struct share; /* one client's */

struct ration *ration_create(struct ev_loop *loop);
void ration_destroy(struct ration *ration); /* once it has no shares */

/* Borrows channel. */
struct share *share_create(struct ration *ration, struct channel *channel);
void share_destroy(struct share *share);

/* Call it whenever what the channel holds may have changed. */
void share_update(struct share *share);
