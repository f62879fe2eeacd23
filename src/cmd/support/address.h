/* address.h - hosts that are given as IP addresses. */
#pragma once

#include <stdbool.h>

bool address_is(const char *text);

/* Returns the address's name, if that in turn means this address and no other
 * of its family; or else NULL.  The caller frees it.  It may wait for DNS. */
char *address_name(const char *text);
