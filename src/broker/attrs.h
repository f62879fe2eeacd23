/* attrs.h - the broker's attributes: named strings that describe it. */
#pragma once

#include "broker/broker.h"

/* Sets the defaults, and what needs no bootstrap to be known. */
void attrs_init(struct broker *broker);

/* Takes NAME=VALUE from the user, and checks it. */
int attrs_assign(struct broker *broker, const char *assignment,
                 struct error *err);
bool attrs_was_assigned(const struct broker *broker, const char *name);

/* Checks the value of one that is not read-only.  The error has no name. */
int attrs_set(struct broker *broker, const char *name, const char *value,
              struct error *err);

/* Warns of each that the user set, and that means nothing to us. */
void attrs_warn_of_unknown(struct broker *broker);

/* For attributes whose values have been checked. */
int attrs_number(const struct broker *broker, const char *name);
double attrs_duration(const struct broker *broker, const char *name);
int attrs_fanout(const struct broker *broker);
