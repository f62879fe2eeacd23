/* settings.h - the instance's configuration, and the service that changes it.
 *
 * Rank 0's copy is the one that counts.  It travels down with the tree's facts,
 * at start-up and ahead of the answer to each change.
 *
 *     config.get      ->  the values
 *     config.load     the values
 *     config.replace  values, origins: the same, so that errors have a place
 *     config.reload   reads the attribute config.path again
 *
 * A change is answered with {"warnings": [...]}, if there are any. */
#pragma once

#include "broker/broker.h"

/* Reads this broker's own sources, before it has met any other. */
int settings_read(struct broker *broker, struct error *err);

/* On rank 0, once the modules are loaded: has them take the configuration. */
int settings_start(struct broker *broker, struct error *err);

/* On the others: takes what rank 0 has accepted. */
void settings_adopt(struct broker *broker, json_t *encoded);
