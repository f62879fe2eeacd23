/* local.h - the Unix socket that FLUX_URI names, and its clients. */
#pragma once

#include "broker/broker.h"

/* Drops the response if that client has gone. */
void local_respond(struct local *local, struct msg *response, const char *hop);

/* Sends the event to each client that subscribed to a prefix of its topic. */
void local_publish(struct local *local, struct msg *event);
