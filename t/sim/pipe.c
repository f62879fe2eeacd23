/* pipe.c - connections, within a node or between two.  As with TCP, a cut only
 * holds messages up, and what is lost is the last that was sent. */
#include <math.h>
#include <utlist.h>

#include "sim.h"

struct parcel {
    struct msg *msg; /* NULL for the end of the stream */
    double due;
    struct parcel *prev, *next;
};

struct sim_end {
    int node;
    struct sim_end *peer;
    struct ev_loop *loop;
    sim_hear_fn *hear;
    void *arg;
    struct parcel *coming;
    ev_timer arrival;
    bool closed;
    bool ending; /* the end of the stream is among what is coming */
    struct sim_end *next;
};

static struct sim_end *ends;
static double cut_until[SIM_MOST_NODES][SIM_MOST_NODES];

static bool is_remote(const struct sim_end *end)
{
    return end->node != end->peer->node;
}

static double next_due(const struct sim_end *end)
{
    return fmax(end->coming->due, cut_until[end->node][end->peer->node]);
}

static sim_timer_fn on_arrival;

static void expect(struct sim_end *end)
{
    if (end->coming && end->hear)
        sim_after(end->loop, &end->arrival, next_due(end) - sim.now, on_arrival,
                  end);
    else
        ev_timer_stop(end->loop, &end->arrival);
}

static double draw_delay(const struct sim_end *end)
{
    if (!sim.calm && sim_chance(0.02))
        return sim_scale(1e-3, is_remote(end) ? 0.5 : 0.05);
    return (is_remote(end) ? sim.latency_s : 1e-4) * sim_between(0.2, 2);
}

/* Takes msg. */
static void post(struct sim_end *to, struct msg *msg)
{
    if (to->closed || to->ending) {
        msg_unref(msg);
        return;
    }
    struct parcel *parcel = xmalloc(sizeof(*parcel));
    *parcel = (struct parcel){msg, sim.now + draw_delay(to)};
    DL_APPEND(to->coming, parcel);
    to->ending = !msg;
    if (to->coming == parcel)
        expect(to);
}

static struct msg *take(struct sim_end *end, struct parcel *parcel)
{
    struct msg *msg = parcel->msg;

    DL_DELETE(end->coming, parcel);
    free(parcel);
    return msg;
}

static void trace(const struct sim_end *end, struct msg *msg)
{
    enum { MOST_SHOWN = 240 };
    AUTO(free) char *text = msg && msg_json(msg) ? json_print(msg->json) : NULL;

    sim_trace("%s <- %s: %s %.*s", sim_loop_name(end->loop),
              end->peer->loop ? sim_loop_name(end->peer->loop) : "(gone)",
              msg ? msg->topic : "(closed)", MOST_SHOWN, text ? text : "");
}

static bool may_repeat(const struct sim_end *end, const struct msg *msg)
{
    return is_remote(end) && (text_after(msg->topic, "exec.") ||
                              text_after(msg->topic, "job-exec."));
}

static void deliver(struct sim_end *end)
{
    AUTO(msg) struct msg *msg = take(end, end->coming);
    bool routine =
        msg && (msg->type == MSG_CONTROL || streq(msg->topic, "exec.pulse"));

    expect(end);
    if (!routine) {
        sim_faults_note_message();
        if (sim.tracing)
            trace(end, msg);
    }
    if (!msg)
        sim_end_close(end, false);
    else if (!sim.calm && may_repeat(end, msg) && sim_chance(sim.duplication))
        post(end, msg_copy(msg));
    end->hear(end->arg, msg);
}

static bool has_arrived(const struct sim_end *end)
{
    return end->hear && end->coming && next_due(end) <= sim.now + 1e-9;
}

static void on_arrival(struct ev_loop *loop, ev_timer *timer, int events)
{
    if (has_arrived(timer->data))
        deliver(timer->data);
    else
        expect(timer->data);
}

void sim_end_drain(struct sim_end *end)
{
    while (end && has_arrived(end))
        deliver(end);
}

static struct sim_end *create_end(int node)
{
    struct sim_end *end = xmalloc(sizeof(*end));

    *end = (struct sim_end){node};
    LL_PREPEND(ends, end);
    return end;
}

struct sim_end *sim_pipe_create(int near, int far)
{
    struct sim_end *end = create_end(near);

    end->peer = create_end(far);
    return end->peer->peer = end;
}

struct sim_end *sim_end_peer(struct sim_end *end)
{
    return end->peer;
}

void sim_end_attach(struct sim_end *end, struct ev_loop *loop,
                    sim_hear_fn *hear, void *arg)
{
    end->loop = loop;
    end->hear = hear;
    end->arg = arg;
    expect(end);
}

bool sim_end_send(struct sim_end *end, struct msg *msg)
{
    if (!end->closed)
        post(end->peer, msg_copy(msg));
    return !end->closed;
}

static void end_stream(struct sim_end *to, bool lossy)
{
    while (lossy && to->coming && !to->ending && sim_chance(0.7))
        msg_unref(take(to, to->coming->prev));
    post(to, NULL);
}

void sim_end_close(struct sim_end *end, bool lossy)
{
    if (!end || end->closed)
        return;
    end->closed = true;
    while (end->coming)
        msg_unref(take(end, end->coming));
    expect(end);
    end_stream(end->peer, lossy);
}

void sim_pipes_sever(struct ev_loop *owner)
{
    for (struct sim_end *end = ends; end; end = end->next) {
        if (end->loop != owner)
            continue;
        sim_end_close(end, true);
        end->loop = NULL;
    }
}

void sim_pipes_reset(int a, int b)
{
    for (struct sim_end *end = ends; end; end = end->next) {
        if (end->node != a || end->peer->node != b)
            continue;
        end_stream(end, true);
        end_stream(end->peer, true);
    }
}

void sim_pipes_cut(int a, int b, double until)
{
    if (a != b)
        cut_until[a][b] = cut_until[b][a] = fmax(cut_until[a][b], until);
}

bool sim_pipes_are_cut(int a, int b)
{
    return cut_until[a][b] > sim.now;
}

void sim_pipes_clear(void)
{
    for (struct sim_end *end = ends; end; end = end->next)
        sim_end_close(end, false);
    for (struct sim_end *end; (end = ends); free(end))
        ends = end->next;
    memset(cut_until, 0, sizeof(cut_until));
}
