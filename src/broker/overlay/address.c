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

static bool is_usable(const struct ifaddrs *each)
{
    return each->ifa_addr && each->ifa_addr->sa_family == AF_INET &&
           (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
}

static struct in_addr number_of(const struct sockaddr *address)
{
    return ((const struct sockaddr_in *)address)->sin_addr;
}

int address_list(struct strv *addresses, const char *preferred,
                 struct error *err)
{
    enum { PREFERRED, ROUTED, OTHER };
    AUTO(ifaddrs) struct ifaddrs *all = NULL;
    char routed[IF_NAMESIZE], text[INET_ADDRSTRLEN];

    if (getifaddrs(&all) < 0)
        return fail(err, "cannot list the network interfaces: %m");
    find_default_interface(routed);
    for (int kind = PREFERRED; kind <= OTHER; kind++) {
        for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
            if (!is_usable(each))
                continue;
            struct in_addr number = number_of(each->ifa_addr);
            inet_ntop(AF_INET, &number, text, sizeof(text));
            if (kind == (streq(text, preferred)          ? PREFERRED
                         : streq(each->ifa_name, routed) ? ROUTED
                                                         : OTHER))
                strv_add(addresses, text);
        }
    }
    return 0;
}

char *address_choose_endpoint(struct error *err)
{
    AUTO(strv) struct strv addresses = {0};

    if (address_list(&addresses, "", err) < 0)
        return NULL;
    if (addresses.count == 0)
        return fail_null(err, "this host has no IPv4 address but loopback, so "
                              "brokers on other hosts cannot reach it");
    return xasprintf("tcp://%s:*", addresses.items[0]);
}

const char *address_nearest(const struct strv *theirs, const char *ours)
{
    AUTO(ifaddrs) struct ifaddrs *all = NULL;
    in_addr_t own = inet_addr(ours);

    if (getifaddrs(&all) < 0)
        return theirs->items[0];
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!is_usable(each) || number_of(each->ifa_addr).s_addr != own)
            continue;
        in_addr_t mask = number_of(each->ifa_netmask).s_addr;
        for (size_t i = 0; i < theirs->count; i++)
            if (((inet_addr(theirs->items[i]) ^ own) & mask) == 0)
                return theirs->items[i];
    }
    return theirs->items[0];
}
