#include "shell/plugins/pmix/caller.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "common/base/alloc.h"

/* Asks sock_diag(7) for the loopback socket with these ports.  One that has
 * been closed has no inode, and its uid means nothing. */
static bool is_ours(int kernel, in_port_t its_port, in_port_t peer_port)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {sizeof(question), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {AF_INET, IPPROTO_TCP,
         .id = {its_port, peer_port, .idiag_src = {htonl(INADDR_LOOPBACK)},
                .idiag_dst = {htonl(INADDR_LOOPBACK)},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;

    return send(kernel, &question, sizeof(question), 0) > 0 &&
           recv(kernel, &answer, sizeof(answer), MSG_DONTWAIT) ==
               sizeof(answer) &&
           answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
           answer.body.id.idiag_dport == peer_port &&
           answer.body.idiag_inode != 0 && answer.body.idiag_uid == geteuid();
}

bool caller_is_stranger(int listener, int client)
{
    struct sockaddr_in here = {0}, there = {0};
    socklen_t size = sizeof(here);
    AUTO(fd) int kernel =
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

    if (kernel < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    if (getsockname(listener, (struct sockaddr *)&here, &size) < 0 ||
        getpeername(client, (struct sockaddr *)&there, &size) < 0 ||
        there.sin_addr.s_addr != here.sin_addr.s_addr)
        return true;
    /* A kernel that can tell knows of the listener. */
    return !is_ours(kernel, there.sin_port, here.sin_port) &&
           is_ours(kernel, here.sin_port, 0);
}
