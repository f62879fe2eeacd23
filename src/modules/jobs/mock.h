/* mock.h - a job that only pretends to run, because it has
 * attributes.system.exec.test:
 *
 *     run_duration  for how long; until it is stopped, if 0 or not given
 *     wait_status   how it ends then
 *
 * It stands in for the job's shells, and sends the same reports. */
#pragma once

#include "common/format/jobspec.h"
#include "common/message/exec.h"

struct module;
struct mock;

bool mock_is_asked(const struct jobspec *jobspec);

/* Fails if a copy's attributes are malformed. */
int mock_check(const struct jobspec *jobspec, int cc, struct error *err);

/* Whether one of the job's nodes is imaginary, and has no broker. */
bool mock_is_needed(struct module *module, const struct idset *ranks);

/* One that is needed but was not asked for fails at once, and says so. */
struct mock *mock_start(struct module *module, struct exec_key key,
                        const struct jobspec *jobspec, int cc);
void mock_destroy(struct mock *mock); /* accepts NULL */

/* Takes json.  Any signal ends it, and it ignores all other orders. */
void mock_order(struct mock *mock, json_t *json);
