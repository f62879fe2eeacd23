/* errand.h - work that waits for another module's answer, and that must be
 * freed if the broker shuts down first. */
#pragma once

#include "broker/module.h"
#include "common/message/store.h"

struct jobs;

struct errand {
    struct jobs *jobs;
    void (*resume)(struct errand *errand, struct msg *response);
    void (*clear)(struct errand *errand); /* optional */
    struct call *call;
    struct errand *prev, *next;
};

/* Takes request, and errand, which is the start of an allocated struct.  After
 * resume it is freed, unless resume has sent it on another. */
void errand_send(struct jobs *jobs, struct errand *errand, struct msg *request);
void errand_destroy(struct errand *errand);

/* Has a shutdown destroy one that waits for something else; and undoes that,
 * until it is enlisted again. */
void errand_enlist(struct jobs *jobs, struct errand *errand);
void errand_delist(struct errand *errand);

/* Takes a request to the store, and wants no answer. */
void store_tell(struct jobs *jobs, struct msg *request);
