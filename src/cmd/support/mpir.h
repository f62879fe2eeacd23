/* mpir.h - the MPIR process acquisition interface, with us as the starter.
 *
 * A parallel debugger runs us or attaches to us, sets MPIR_being_debugged, and
 * puts a breakpoint on MPIR_Breakpoint.  There it reads MPIR_proctable, and
 * attaches to the tasks.  It finds all of these by name, so they are exported,
 * and stay in a stripped program. */
#pragma once

#include "cmd/support/proctable.h"
#include "common/message/client.h"

extern volatile int MPIR_being_debugged;
void MPIR_Breakpoint(void);

struct mpir {
    struct client *client;
    json_int_t id;
    bool read_only; /* leave held tasks as they are */
    bool required;  /* die, rather than go on, if the tasks cannot be listed */
    ev_timer poll;
    struct proctable table;
};

/* Call it once the job has started.  Whenever a debugger is there, it is shown
 * the tasks, and any that are held are then let go. */
void mpir_start(struct mpir *mpir);

/* Accepts one that was never started. */
void mpir_stop(struct mpir *mpir);
