/* address.h - where brokers on other hosts can reach this one.  It needs no
 * DNS. */
#pragma once

#include "common/base/error.h"
#include "common/base/strv.h"

/* Adds the IPv4 addresses of the interfaces that are up, but for loopback.  The
 * first is `preferred`, if it is among them, or else the default route's. */
int address_list(struct strv *addresses, const char *preferred,
                 struct error *err);

/* "tcp://ADDRESS:*", with the first of those.  The caller frees it. */
char *address_choose_endpoint(struct error *err);

/* The one of another host's addresses that is in the same subnet as ours, or
 * else the first. */
const char *address_nearest(const struct strv *theirs, const char *ours);
