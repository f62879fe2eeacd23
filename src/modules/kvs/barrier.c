/* barrier.c - lets the nodes of a job wait for each other's stage-in.
 *
 *     kvs.barrier  name, nprocs: answered once that many have asked
 *
 * One who goes away no longer counts, so a job that fails leaves nothing. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "modules/kvs/kvs.h"

struct barrier {
    struct kvs *kvs;
    char *name;
    int count;
    struct member *members;
    UT_hash_handle hh;
};

struct member {
    struct barrier *barrier;
    struct held *held;
    struct member *prev, *next;
};

static void leave(void *arg)
{
    struct member *member = arg;
    struct barrier *barrier = member->barrier;

    DL_DELETE(barrier->members, member);
    held_release(member->held);
    free(member);
    if (--barrier->count > 0)
        return;
    HASH_DEL(barrier->kvs->barriers, barrier);
    free(barrier->name);
    free(barrier);
}

static int on_enter(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    struct barrier *barrier;
    const char *name;
    int nprocs;

    if (msg_unpack(request, err, "{s:s s:i}", "name", &name, "nprocs",
                   &nprocs) < 0)
        return -1;
    HASH_FIND_STR(kvs->barriers, name, barrier);
    if (!barrier) {
        barrier = xmalloc(sizeof(*barrier));
        *barrier = (struct barrier){kvs, xstrdup(name)};
        HASH_ADD_STR(kvs->barriers, name, barrier);
    }
    struct member *member = xmalloc(sizeof(*member)), *next;
    *member = (struct member){barrier,
                              module_hold(kvs->module, request, leave, member)};
    DL_APPEND(barrier->members, member);
    if (++barrier->count < nprocs)
        return 0;
    DL_FOREACH_SAFE (barrier->members, member, next) {
        module_respond(kvs->module, held_request(member->held), NULL);
        leave(member);
    }
    return 0;
}

const struct handler kvs_barrier_handlers[] = {{"kvs.barrier", on_enter}, {0}};
