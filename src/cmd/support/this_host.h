/* this_host.h - whether a name from the user means the host that we run on. */
#pragma once

#include <stdbool.h>

/* It is for localhost, our name with or without a domain, and our addresses.
 * No DNS is asked, so any other alias passes for another host. */
bool this_host_is(const char *name);
