/* address.h - where brokers on other hosts can reach this one. */
#pragma once

#include "common/base/error.h"

/* "tcp://ADDRESS:*", with the IPv4 address of the default route's interface, or
 * else of the first one that is up.  It needs no DNS.  The caller frees it. */
char *address_choose_endpoint(struct error *err);
