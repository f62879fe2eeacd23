#include "common/pmi/handover.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Takes fd. */
static int give_up(int fd, const char *what, const char *name,
                   struct error *err)
{
    auto_fd(&fd);
    return fail_code(err, errno, "cannot %s the socket @%s: %m", what, name);
}

static struct sockaddr_un address_of(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
    return address;
}

/* Takes fd, and returns it if the peer is this user. */
static int check_peer(int fd, struct error *err)
{
    struct ucred peer = {.uid = -1};
    socklen_t size = sizeof(peer);

    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.uid == geteuid())
        return fd;
    close(fd);
    return fail_code(err, EPERM, "the socket's other end belongs to user %u",
                     peer.uid);
}

int handover_listen(const char *name, struct error *err)
{
    struct sockaddr_un address = address_of(name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || bind(fd, (void *)&address, sizeof(address)) < 0 ||
        listen(fd, SOMAXCONN) < 0)
        return give_up(fd, "listen on", name, err);
    return fd;
}

int handover_accept(int listener, struct error *err)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    if (fd < 0)
        return fail_code(err, errno, "cannot accept a connection: %m");
    return check_peer(fd, err);
}

int handover_connect(const char *name, struct error *err)
{
    struct sockaddr_un address = address_of(name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || connect(fd, (void *)&address, sizeof(address)) < 0)
        return give_up(fd, "connect to", name, err);
    return check_peer(fd, err);
}

/* One byte, and room for one descriptor. */
struct parcel {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void parcel_init(struct parcel *parcel)
{
    *parcel =
        (struct parcel){.data = {&parcel->byte, 1},
                        .message = {.msg_iov = &parcel->data,
                                    .msg_iovlen = 1,
                                    .msg_control = parcel->control,
                                    .msg_controllen = sizeof(parcel->control)}};
}

int handover_send(int socket, int fd, struct error *err)
{
    struct parcel parcel;

    parcel_init(&parcel);
    struct cmsghdr *header = (void *)parcel.control;
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(fd)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    if (sendmsg(socket, &parcel.message, MSG_NOSIGNAL) < 0)
        return fail(err, "cannot hand the PMI connection over: %m");
    return 0;
}

int handover_receive(int socket, struct error *err)
{
    struct parcel parcel;
    int fd;

    parcel_init(&parcel);
    ssize_t size = recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC);
    struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&parcel.message) : NULL;
    if (!header || header->cmsg_type != SCM_RIGHTS)
        return fail(err, "no PMI connection was handed over");
    memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    return fd;
}
