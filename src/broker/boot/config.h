/* config.h - brokers that are started one by one, and find each other in the
 * table [bootstrap] of their configuration. */
#pragma once

#include "broker/broker.h"

/* Does what a boot method's join does, and returns 1; or 0 if the table lists
 * no hosts.  It waits for the parent for as long as that takes. */
int config_join(struct broker *broker, struct error *err);
