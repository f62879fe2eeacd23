#include "cmd/support/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>
#include <string.h>

#include "common/base/alloc.h"

DEFINE_AUTO(addrinfo, struct addrinfo *, freeaddrinfo)

bool address_is(const char *text)
{
    struct in6_addr any;

    return inet_pton(AF_INET, text, &any) == 1 ||
           inet_pton(AF_INET6, text, &any) == 1;
}

static struct addrinfo *resolve(const char *text, int family, int flags)
{
    struct addrinfo hints = {flags, family, SOCK_STREAM}, *found;

    return getaddrinfo(text, NULL, &hints, &found) == 0 ? found : NULL;
}

/* Whoever runs the address's DNS chooses it, and it may go to ssh. */
static bool is_plain_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == name || !strchr("._-", *c)))
            return false;
    return *name && !address_is(name);
}

char *address_name(const char *text)
{
    AUTO(addrinfo) struct addrinfo *given =
        address_is(text) ? resolve(text, AF_UNSPEC, AI_NUMERICHOST) : NULL;
    char name[NI_MAXHOST];

    if (!given ||
        getnameinfo(given->ai_addr, given->ai_addrlen, name, sizeof(name), NULL,
                    0, NI_NAMEREQD) != 0 ||
        !is_plain_name(name))
        return NULL;
    AUTO(addrinfo) struct addrinfo *meant = resolve(name, given->ai_family, 0);
    for (const struct addrinfo *each = meant; each; each = each->ai_next)
        if (memcmp(each->ai_addr, given->ai_addr, given->ai_addrlen) != 0)
            return NULL;
    return meant ? xstrdup(name) : NULL;
}
