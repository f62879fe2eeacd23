#include "common/base/spares.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/auto.h"

enum { MOST_SPARES = 3, MOST_SPENT = 4 };

struct stock {
    int (*make)(int ends[2]);
    int wanted, count;
    int ends[MOST_SPARES][2];
};

static int make_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

static int make_sockets(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
}

static struct stock pipes = {make_pipe, 3}, sockets = {make_sockets, 1};

static struct {
    int room, count; /* a process that never restocks has no room */
    int fds[MOST_SPENT];
} spent;

static void restock(struct stock *stock)
{
    while (stock->count < stock->wanted &&
           stock->make(stock->ends[stock->count]) == 0)
        stock->count++;
}

static int take(struct stock *stock, int ends[2])
{
    if (stock->count == 0)
        return stock->make(ends);
    memcpy(ends, stock->ends[--stock->count], sizeof(stock->ends[0]));
    return 0;
}

void spares_restock(void)
{
    spent.room = MOST_SPENT;
    while (spent.count > 0)
        close(spent.fds[--spent.count]);
    restock(&sockets); /* first, since sh can use PMI_FD only below 10 */
    restock(&pipes);
}

int spares_take_pipe(int ends[2])
{
    return take(&pipes, ends);
}

int spares_take_sockets(int ends[2])
{
    return take(&sockets, ends);
}

void spares_discard(int *fd)
{
    if (*fd >= 0 && spent.count < spent.room) {
        spent.fds[spent.count++] = *fd;
        *fd = -1;
    }
    auto_fd(fd);
}
