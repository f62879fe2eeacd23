#include "broker/overlay/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

DEFINE_AUTO(ifaddrs, struct ifaddrs *, freeifaddrs)

/* Leaves name empty if there is no default route. */
static void find_default_interface(char name[IF_NAMESIZE])
{
    AUTO(file) FILE *routes = fopen("/proc/net/route", "re");
    char line[256], destination[9];

    while (routes && fgets(line, sizeof(line), routes))
        if (sscanf(line, "%15s %8s", name, destination) == 2 &&
            streq(destination, "00000000"))
            return;
    name[0] = '\0';
}

char *address_choose_endpoint(struct error *err)
{
    AUTO(ifaddrs) struct ifaddrs *all = NULL;
    const struct ifaddrs *chosen = NULL;
    char preferred[IF_NAMESIZE], text[INET_ADDRSTRLEN];

    if (getifaddrs(&all) < 0)
        return fail_null(err, "cannot list the network interfaces: %m");
    find_default_interface(preferred);
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != AF_INET ||
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        if (!chosen || streq(each->ifa_name, preferred))
            chosen = each;
        if (streq(each->ifa_name, preferred))
            break;
    }
    if (!chosen)
        return fail_null(err, "this host has no IPv4 address but loopback, so "
                              "brokers on other hosts cannot reach it");
    const struct sockaddr_in *address = (const void *)chosen->ifa_addr;
    return xasprintf("tcp://%s:*", inet_ntop(AF_INET, &address->sin_addr, text,
                                             sizeof(text)));
}
