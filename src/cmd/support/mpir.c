#include "cmd/support/mpir.h"

#include <signal.h>

#include "cmd/complain.h"

/* A debugger that comes late sets the variable, and has no other way to
 * tell us. */
#define POLL_S 1.0

enum { MPIR_NULL, MPIR_DEBUG_SPAWNED };

/* Nothing here reads most of them, which an optimizer would notice. */
#define FOR_DEBUGGER __attribute__((used))

FOR_DEBUGGER volatile int MPIR_being_debugged, MPIR_debug_state;
FOR_DEBUGGER MPIR_PROCDESC *MPIR_proctable;
FOR_DEBUGGER int MPIR_proctable_size;

/* These speak by being there: we are not one of the tasks, and those that the
 * debugger does not attach to will run too. */
FOR_DEBUGGER int MPIR_i_am_starter = 1, MPIR_partial_attach_ok = 1;

FOR_DEBUGGER __attribute__((noinline)) void MPIR_Breakpoint(void)
{
    __asm__ volatile("" ::: "memory");
}

static void on_proctable(void *arg, struct msg *response)
{
    struct mpir *mpir = arg;
    struct error err;

    if (proctable_decode(&mpir->table, response, &err) < 0) {
        complain("cannot debug: %s", err.text);
        if (mpir->required)
            exit(EXIT_FAILURE);
        return;
    }
    MPIR_proctable = mpir->table.tasks;
    MPIR_proctable_size = mpir->table.size;
    MPIR_debug_state = MPIR_DEBUG_SPAWNED;
    MPIR_Breakpoint();
    if (mpir->table.held && !mpir->read_only)
        client_send(
            mpir->client,
            msg_request(RANK_ANY, "job-manager.kill",
                        xpack("{s:I s:i}", "id", mpir->id, "signum", SIGCONT)),
            NULL, NULL);
}

static void on_poll(struct ev_loop *loop, ev_timer *poll, int events)
{
    struct mpir *mpir = poll->data;

    if (!MPIR_being_debugged && !mpir->required)
        return;
    ev_timer_stop(loop, poll);
    client_send(mpir->client, proctable_request(mpir->id), on_proctable, mpir);
}

void mpir_start(struct mpir *mpir)
{
    struct ev_loop *loop = client_loop(mpir->client);

    ev_timer_init(&mpir->poll, on_poll, POLL_S, POLL_S);
    mpir->poll.data = mpir;
    ev_timer_start(loop, &mpir->poll);
    on_poll(loop, &mpir->poll, 0);
}

void mpir_stop(struct mpir *mpir)
{
    ev_timer_stop(client_loop(mpir->client), &mpir->poll);
    MPIR_proctable = NULL;
    MPIR_proctable_size = 0;
    proctable_clear(&mpir->table);
}
