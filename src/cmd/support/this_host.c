#include "cmd/support/this_host.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "common/base/text.h"

DEFINE_AUTO(ifaddrs, struct ifaddrs *, freeifaddrs)

static bool is_own_address(const char *text)
{
    AUTO(ifaddrs) struct ifaddrs *all = NULL;
    struct in_addr wanted;

    if (inet_pton(AF_INET, text, &wanted) != 1 || getifaddrs(&all) < 0)
        return false;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        const struct sockaddr_in *address = (const void *)each->ifa_addr;
        if (address && address->sin_family == AF_INET &&
            address->sin_addr.s_addr == wanted.s_addr)
            return true;
    }
    return false;
}

/* Whether one is the other, or the other with a domain. */
static bool is_same_name(const char *a, const char *b)
{
    size_t size = MIN(strlen(a), strlen(b));
    const char *rest = (a[size] ? a : b) + size;

    return strncasecmp(a, b, size) == 0 && (!*rest || *rest == '.');
}

bool this_host_is(const char *name)
{
    struct utsname system;

    uname(&system);
    return is_same_name(name, "localhost") || streq(name, "::1") ||
           is_same_name(name, system.nodename) || is_own_address(name);
}
