/* requests.h - requests that await an answer, by sender and matchtag. */
#pragma once

#include "broker/module.h"

/* A zeroed one is empty and valid. */
struct requests {
    struct sender *senders;
};

/* Keeps a reference to request.  With no abandon, that just releases it. */
struct held *requests_add(struct requests *table, struct msg *request,
                          void (*abandon)(void *arg), void *arg);

/* Fails if the sender of a new request has too many here already. */
int requests_check_room(struct requests *table, const struct msg *request,
                        struct error *err);

/* Each returns NULL if there is none. */
struct held *requests_find(struct requests *table, const char *sender,
                           uint32_t matchtag);
struct held *requests_any(struct requests *table);
void *held_arg(const struct held *held, void (*abandon)(void *arg));

void held_abandon(struct held *held);
void requests_abandon_sender(struct requests *table, const char *sender);

/* Abandons those that came through a broker that is not among these. */
void requests_abandon_unreachable(struct requests *table,
                                  const struct idset *online);
