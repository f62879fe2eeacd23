/* spools.h - the files that hold long outputs, one for each job.
 * One thread at a time may use them. */
#pragma once

#include "modules/store/work.h"

struct spools;

struct spools *spools_create(const char *dir, bool durable);
void spools_destroy(struct spools *spools);

/* An append that would leave a gap fails with ESPIPE. */
int spools_append(struct spools *spools, const struct work *work,
                  struct error *err);
int spools_read(struct spools *spools, struct work *work, struct error *err);
int spools_remove(struct spools *spools, const struct work *work,
                  struct error *err);

/* Closes the file that the last append left open. */
void spools_rest(struct spools *spools);

/* If they are durable, puts all that was appended on the disk. */
int spools_sync(struct spools *spools, struct error *err);
