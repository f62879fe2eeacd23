/* known_hosts.h - reaching a host that is listed by its address, when ssh knows
 * it only by its name.
 *
 * Nothing here changes how ssh checks a key.  It does what the user would:
 * finds the name, and has ssh check the host against that name's key. */
#pragma once

/* Returns what to give ssh in place of host, which may have a "user@"; the
 * caller frees it.  It is NULL unless all of this is known to hold:
 *
 *   - host is an address, for which ssh has no key on record, not even a
 *     revoked one or an authority's, so a changed key is never passed over;
 *   - its name resolves to it alone, and has a key on record;
 *   - ssh is configured alike for both.
 *
 * ssh is the command and its options.  No connection is made. */
char *known_hosts_name(const char *ssh, const char *host);
