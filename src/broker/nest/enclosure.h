/* enclosure.h - what a broker's environment says of the job that it is a task
 * of, and what of that its initial program gets. */
#pragma once

#include "broker/broker.h"

/* Once the brokers have met: if a job's shell started them, sets the attributes
 * jobid, jobid-path, parent-uri and instance-level. */
void enclosure_note(struct broker *broker);

/* Whether we are in a job of an instance that reads its configuration from this
 * path.  It blocks while it asks. */
bool enclosure_is_configured_by(const char *path);

/* Adds to an environment from which the job's changes have been undone. */
void enclosure_export(const struct broker *broker, struct env *env);
