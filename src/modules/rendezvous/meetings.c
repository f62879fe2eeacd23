/* meetings.c - collectives among any tasks of any worlds: a connect, a
 * disconnect, or a fence that is not of exactly one world.
 *
 *     rendezvous.meet  meeting, worlds, world, shells; data is the bulk
 *                      ->  everyone's data, joined
 *
 * Each shell that has tasks in the collective sends one.  "meeting" is the same
 * for all of them, and "shells" says how many will come from the sender's
 * world, which no other world can know. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/message/exec.h"
#include "modules/rendezvous/rendezvous.h"

struct guest {
    struct meeting *meeting;
    struct held *held;
    struct guest *prev, *next;
};

struct meeting {
    struct rendezvous *rendezvous;
    char *name;
    json_t *arrivals; /* a count for each world that is not yet all here */
    struct guest *guests;
    struct buffer data;
    UT_hash_handle hh;
};

/* why is NULL if all have come. */
static void adjourn(struct meeting *meeting, const struct error *why)
{
    struct module *module = meeting->rendezvous->module;
    AUTO(blob) struct blob *data =
        blob_create(meeting->data.data, meeting->data.size);

    for (struct guest *guest; (guest = meeting->guests); free(guest)) {
        struct msg *request = held_request(guest->held);
        meeting->guests = guest->next;
        if (why)
            module_respond_error(module, request, why);
        else
            module_send(module,
                        msg_with_bulk(msg_response(request, json_object()),
                                      blob_ref(data)));
        held_release(guest->held);
    }
    HASH_DEL(meeting->rendezvous->meetings, meeting);
    json_decref(meeting->arrivals);
    buffer_clear(&meeting->data);
    free(meeting->name);
    free(meeting);
}

static void on_guest_gone(void *arg)
{
    adjourn(((struct guest *)arg)->meeting,
            &(struct error){ESRCH, "some of its tasks have ended"});
}

void meetings_call_off(struct rendezvous *rendezvous, const char *world)
{
    struct meeting *meeting, *next;
    struct exec_key key = {0};
    struct error why;

    exec_name_decode(world, &key, &(int){0}, NULL);
    error_set(&why, ESRCH, "its tasks in %s have ended", JOBID(key.id));
    HASH_ITER (hh, rendezvous->meetings, meeting, next)
        if (json_object_get(meeting->arrivals, world))
            adjourn(meeting, &why);
}

static struct meeting *convene(struct rendezvous *rendezvous, const char *name,
                               json_t *worlds, struct error *err)
{
    AUTO(json) json_t *arrivals = json_object();
    const char *world;
    size_t index;
    json_t *json;

    json_array_foreach (worlds, index, json) {
        if (json_take_apart(json, "world", err, "s", &world) < 0 ||
            rendezvous_watch(rendezvous, world, err) < 0)
            return NULL;
        json_object_set_new(arrivals, world, json_integer(0));
    }
    struct meeting *meeting = xmalloc(sizeof(*meeting));
    *meeting = (struct meeting){rendezvous, xstrdup(name), STEAL(arrivals)};
    HASH_ADD_STR(rendezvous->meetings, name, meeting);
    return meeting;
}

int on_meet(void *self, struct msg *request, struct error *err)
{
    struct rendezvous *rendezvous = self;
    const char *name, *world;
    struct meeting *meeting;
    json_t *worlds;
    int shells;

    if (msg_unpack(request, err, "{s:s s:o s:s s:i}", "meeting", &name,
                   "worlds", &worlds, "world", &world, "shells", &shells) < 0)
        return -1;
    HASH_FIND_STR(rendezvous->meetings, name, meeting);
    if (!meeting && !(meeting = convene(rendezvous, name, worlds, err)))
        return -1;

    struct guest *guest = xmalloc(sizeof(*guest));
    *guest = (struct guest){meeting, module_hold(rendezvous->module, request,
                                                 on_guest_gone, guest)};
    DL_APPEND(meeting->guests, guest);
    buffer_append(&meeting->data, blob_data(request->bulk),
                  blob_size(request->bulk));

    json_t *arrived = json_object_get(meeting->arrivals, world);
    json_integer_set(arrived, json_integer_value(arrived) + 1);
    if (json_integer_value(arrived) >= shells)
        json_object_del(meeting->arrivals, world);
    if (meeting->data.size > EXEC_BARRIER_MAX)
        adjourn(meeting, &(struct error){E2BIG, EXEC_BARRIER_TOO_LARGE});
    else if (json_object_size(meeting->arrivals) == 0)
        adjourn(meeting, NULL);
    return 0;
}
