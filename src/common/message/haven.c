#include "common/message/haven.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/auto.h"

enum { KIND = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, BACKLOG = 64 };

/* Returns the size of the address. */
static socklen_t spell(struct sockaddr_un *address, const char *instance,
                       int rank)
{
    *address = (struct sockaddr_un){AF_UNIX};
    int size = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
                        "flux-shell/%u/%.64s/%d", getuid(), instance, rank);
    return offsetof(struct sockaddr_un, sun_path) + 1 + size;
}

static int take(int *fd)
{
    int taken = *fd;

    *fd = -1;
    return taken;
}

pid_t haven_peer(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return 0;
    return peer.uid == geteuid() ? peer.pid : 0;
}

int haven_listen(const char *instance, int rank, struct error *err)
{
    struct sockaddr_un address;
    socklen_t size = spell(&address, instance, rank);
    AUTO(fd) int fd = socket(AF_UNIX, KIND, 0);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 ||
        listen(fd, BACKLOG) < 0)
        return fail(err, "cannot listen on @%s: %m", address.sun_path + 1);
    return take(&fd);
}

int haven_accept(int listener)
{
    AUTO(fd) int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    return fd >= 0 && haven_peer(fd) > 0 ? take(&fd) : -1;
}

int haven_connect(const char *instance, int rank)
{
    struct sockaddr_un address;
    socklen_t size = spell(&address, instance, rank);
    AUTO(fd) int fd = socket(AF_UNIX, KIND, 0);

    if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0 ||
        haven_peer(fd) == 0)
        return -1;
    return take(&fd);
}
