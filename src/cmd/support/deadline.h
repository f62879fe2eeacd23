/* deadline.h - a command's --timeout, which ends it with an error. */
#pragma once

#include "cmd/command.h"

/* A zeroed one is not running. */
struct deadline {
    struct ev_loop *loop;
    ev_timer timer; /* its data is the error */
};

/* Dies with this text if the client's loop is still waiting after so many
 * seconds, which may be infinite. */
void deadline_start(struct deadline *deadline, struct cli *cli, double seconds,
                    const char *format, ...) PRINTF(4);
void deadline_stop(struct deadline *deadline);
#define auto_deadline deadline_stop
