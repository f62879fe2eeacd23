/* patience.h - tells a user who has waited a while what the job waits for.
 *
 * A person at a terminal is told whatever it is.  A log is told only what time
 * alone will not cure: a stopped queue, or a node that is drained or down. */
#pragma once

#include "cmd/command.h"

struct patience {
    struct client *client;
    bool tells_all;
    json_int_t id;
    ev_timer timer;
    const char *told;
};

void patience_init(struct patience *patience, struct client *client,
                   bool tells_all);

/* Asks about the job now and then, until patience_stop.  If eager, it starts at
 * once and tells all; if not, FLUX_ATTACH_NONINTERACTIVE stops it. */
void patience_start(struct patience *patience, json_int_t id, bool eager);
void patience_stop(struct patience *patience);
