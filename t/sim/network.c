/* network.c - the transport, as ZeroMQ behaves with a shared key.  An endpoint
 * is "tcp://RANK". */
#include <utlist.h>

#include "broker/overlay/transport.h"
#include "sim.h"

struct caller {
    struct transport *transport;
    struct peer peer;
    struct sim_end *end;
    struct caller *next;
};

struct transport {
    struct ev_loop *loop;
    const struct transport_ops *ops;
    void *arg;
    struct caller *callers;
    struct sim_end *parent, *former_parent;
    uint32_t parent_rank;
    bool parent_answered, lingers;
};

static struct transport *listeners[SIM_MOST_NODES];

bool sim_network_can_call(int from, int to)
{
    return listeners[to] && !sim_loop_is_stopped(listeners[to]->loop) &&
           !sim_pipes_are_cut(from, to);
}

struct transport *transport_create(struct ev_loop *loop,
                                   const struct transport_ops *ops, void *arg,
                                   struct error *err)
{
    struct transport *transport = xmalloc(sizeof(*transport));

    *transport = (struct transport){loop, ops, arg};
    return transport;
}

void transport_wait_for_parent(struct transport *transport)
{
    if (transport)
        transport->lingers = true;
}

void transport_destroy(struct transport *transport)
{
    if (!transport)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(listeners); i++)
        if (listeners[i] == transport)
            listeners[i] = NULL;
    sim_end_close(transport->parent, !transport->lingers);
    for (struct caller *caller; (caller = transport->callers); free(caller))
        transport->callers = caller->next;
    free(transport);
}

const char *transport_public_key(const struct transport *transport)
{
    return "shared";
}

int transport_authorize(struct transport *transport, uint32_t rank,
                        const char *key, struct error *err)
{
    return 0;
}

char *transport_listen(struct transport *transport, const char *endpoint,
                       struct error *err)
{
    listeners[strtol(text_after(endpoint, "tcp://"), NULL, 10)] = transport;
    return xstrdup(endpoint);
}

static void hear_child(void *arg, struct msg *msg)
{
    struct caller *caller = arg;
    struct transport *transport = caller->transport;

    if (msg)
        transport->ops->message(transport->arg, caller->peer, msg);
    else
        transport->ops->some_child_closed(transport->arg);
}

static void hear_parent(void *arg, struct msg *msg)
{
    struct transport *transport = arg;

    transport->parent_answered = msg;
    if (msg)
        transport->ops->message(transport->arg,
                                (struct peer){transport->parent_rank}, msg);
    else
        transport->ops->parent_closed(transport->arg);
}

/* The connection to a parent that has answered stays open, and unread. */
static void hang_up(struct transport *transport)
{
    struct sim_end *end = transport->parent;

    if (transport->parent_answered) {
        sim_end_attach(end, transport->loop, NULL, NULL);
        end = transport->former_parent;
        transport->former_parent = transport->parent;
    }
    sim_end_close(end, true);
    transport->parent_answered = false;
}

int transport_connect(struct transport *transport, struct peer self,
                      uint32_t parent_rank, const char *endpoint,
                      const char *key, struct error *err)
{
    struct transport *listener = listeners[parent_rank];

    hang_up(transport);
    transport->parent_rank = parent_rank;
    transport->parent = sim_pipe_create((int)self.rank, (int)parent_rank);
    sim_end_attach(transport->parent, transport->loop, hear_parent, transport);
    if (!listener) {
        sim_end_close(sim_end_peer(transport->parent), false);
        return 0;
    }
    struct caller *caller = xmalloc(sizeof(*caller));
    *caller = (struct caller){listener, self, sim_end_peer(transport->parent)};
    LL_PREPEND(listener->callers, caller);
    sim_end_attach(caller->end, listener->loop, hear_child, caller);
    return 0;
}

bool transport_send(struct transport *transport, struct peer to,
                    struct msg *msg)
{
    if (transport->parent && to.rank == transport->parent_rank)
        return sim_end_send(transport->parent, msg);
    for (struct caller *each = transport->callers; each; each = each->next)
        if (each->peer.rank == to.rank && each->peer.epoch == to.epoch)
            return sim_end_send(each->end, msg);
    return false;
}

void transport_drain(struct transport *transport)
{
    for (struct caller *each = transport->callers; each; each = each->next)
        sim_end_drain(each->end);
    sim_end_drain(transport->parent);
}
