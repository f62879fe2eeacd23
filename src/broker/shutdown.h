/* shutdown.h - ends the instance at a client's request. */
#pragma once

#include "broker/broker.h"

/* shutdown.start, on rank 0.  It is answered at once, or if it is a stream,
 * ended when the other brokers have gone. */
extern const struct module_type shutdown_service;
