/* census.h - which brokers rank 0 counts as members of the instance.
 *
 * A broker whose own link is lost leaves at once.  Those beyond it are only
 * away: they stay members for a while, in which they may attach elsewhere.  It
 * has no clock and no I/O. */
#pragma once

#include "broker/overlay/peer.h"
#include "common/base/json.h"
#include "common/format/idset.h"

/* What has happened in a subtree since its last report. */
struct changes {
    struct idset joined; /* attached, and so may have missed messages */
    struct idset lost;   /* its parent has given it up */
    struct idset dead;   /* of the lost: its process is known to have ended */
};

void changes_clear(struct changes *changes);
#define auto_changes changes_clear

/* An orphan may notice a little later than we do, and then has a timeout. */
enum { CENSUS_PATIENCE_TICKS = TREE_SILENT_TICKS + 3 };

/* A zeroed one is empty and valid. */
struct census {
    struct idset members, dead;
    struct idset away[CENSUS_PATIENCE_TICKS]; /* by the tick that they went */
    int now;                                  /* the index of the latest */
};

void census_clear(struct census *census);

/* Counts ranks that were never heard of as away. */
void census_expect(struct census *census, const struct idset *ranks);

/* Returns the payload of EVENT_ONLINE. */
json_t *census_take(struct census *census, const struct idset *online,
                    const struct changes *changes);

/* Returns whether any have now been away for too long. */
bool census_tick(struct census *census);
