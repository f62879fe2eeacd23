/* catalog.h - what `flux module` asks about a broker's modules.
 *
 * They are built in, and stay in memory.  To remove one is to stop it serving
 * until it is loaded again, so that nothing that it knew is lost. */
#pragma once

#include "broker/broker.h"

/* Every module has NAME.stats-get, NAME.stats-clear and NAME.rusage.  Returns
 * the topic under which we handle this one, or NULL if it is none of them. */
const char *catalog_topic(struct host *host, const char *topic);
