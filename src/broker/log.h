/* log.h - the broker's log: a ring of RFC 5424 lines.
 *
 * Serious entries also travel to rank 0, which prints them. */
#pragma once

#include "broker/broker.h"

void log_append(struct broker *broker, int level, const char *source,
                const char *text);

/* With "broker" as the source. */
void log_printf(struct broker *broker, int level, const char *format, ...)
    PRINTF(3);
