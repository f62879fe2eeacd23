/* ledger.h - a node's memory of its jobs.  It has no clock and no I/O.
 *
 * It knows each step that it was told to start, and keeps its news and its
 * result until rank 0 has stored them.  So any order may come twice, and a
 * start that is repeated is answered with all that rank 0 may have missed.
 * common/message/exec.h has the protocol.
 *
 * It also holds the node's lease: steps are killed when rank 0 has not been
 * heard for so long that it may run them again elsewhere. */
#pragma once

#include "common/message/exec.h"

struct ledger;
struct entry; /* one step */

/* None may call back into the ledger.  `work` is what start returned. */
struct ledger_ops {
    /* Borrows a message for the broker. */
    void (*tell)(void *arg, struct msg *msg);
    /* NULL if it cannot. */
    void *(*start)(void *arg, struct entry *entry, struct exec_key key,
                   struct msg *start, struct error *err);
    void (*order)(void *work, struct msg *order);
    void (*kill)(void *work);
};

struct ledger *ledger_create(int rank, const struct ledger_ops *ops, void *arg);
void ledger_destroy(struct ledger *ledger); /* accepts NULL */

/* Whatever the broker sends.  `now` is the time of day. */
void ledger_order(struct ledger *ledger, struct msg *order, double now);

/* The orders to come are from a new broker. */
void ledger_change_broker(struct ledger *ledger);

/* What a step's shell sends; and last, how the step has ended. */
void ledger_hear(struct entry *entry, struct msg *msg, double now);
void ledger_conclude(struct entry *entry, struct exec_result result,
                     double now);

int ledger_count_running(const struct ledger *ledger);
void ledger_kill_all(struct ledger *ledger);

/* While steps run, ledger_tick is to be called this often; 0 if never. */
double ledger_tick_s(const struct ledger *ledger);
void ledger_tick(struct ledger *ledger);
