/* names.c - the instance's name service.
 *
 *     rendezvous.publish    world, task, names: {NAME: VALUE}, once, lasting
 *     rendezvous.unpublish  world, task, names: [NAME]; with none, the task's
 *     rendezvous.lookup     names: [NAME], wait, timeout
 *                           ->  {NAME: {world, task, value}}
 *
 * A name lasts as long as its world, so that nobody is sent to a dead port;
 * with "once", until it is first read; with "lasting", until it is unpublished.
 * A lookup waits until "wait" of its names exist, and fails if none does. */
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/rendezvous/rendezvous.h"

enum { NAMES_MAX_MIB = 64 };

struct name {
    char *text, *world;
    int task, once, lasting;
    json_t *value;
    size_t bytes;
    UT_hash_handle hh;
};

/* A lookup that waits. */
struct seeker {
    struct rendezvous *rendezvous;
    struct held *held;
    json_t *names; /* in the request */
    int wait;
    ev_timer timeout;
    struct seeker *prev, *next;
};

static struct name *find(struct rendezvous *rendezvous, const char *text)
{
    struct name *name = NULL;

    if (text)
        HASH_FIND_STR(rendezvous->names, text, name);
    return name;
}

static void remove_name(struct rendezvous *rendezvous, struct name *name)
{
    HASH_DEL(rendezvous->names, name);
    rendezvous->name_bytes -= name->bytes;
    json_decref(name->value);
    free(name->text);
    free(name->world);
    free(name);
}

void names_forget(struct rendezvous *rendezvous, const char *world)
{
    struct name *name, *next;

    HASH_ITER (hh, rendezvous->names, name, next)
        if (!world || (!name->lasting && streq(name->world, world)))
            remove_name(rendezvous, name);
}

static int count_found(struct rendezvous *rendezvous, const json_t *names)
{
    int count = 0;

    for (size_t i = 0; i < json_array_size(names); i++)
        count +=
            !!find(rendezvous, json_string_value(json_array_get(names, i)));
    return count;
}

static int refuse_unknown(const json_t *names, int code, struct error *err)
{
    const char *first = json_string_value(json_array_get(names, 0));
    return fail_code(err, code, "'%s' is not published", first ? first : "");
}

static int hand_over(struct rendezvous *rendezvous, struct msg *request,
                     const json_t *names)
{
    json_t *found = json_object();

    for (size_t i = 0; i < json_array_size(names); i++) {
        struct name *name =
            find(rendezvous, json_string_value(json_array_get(names, i)));
        if (!name)
            continue;
        json_object_set_new(found, name->text,
                            xpack("{s:s s:i s:O}", "world", name->world, "task",
                                  name->task, "value", name->value));
        if (name->once)
            remove_name(rendezvous, name);
    }
    return module_respond(rendezvous->module, request, found);
}

static void remove_seeker(void *arg)
{
    struct seeker *seeker = arg;

    ev_timer_stop(module_loop(seeker->rendezvous->module), &seeker->timeout);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): utlist's macro */
    DL_DELETE(seeker->rendezvous->seekers, seeker);
    held_release(seeker->held);
    free(seeker);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct seeker *seeker = timer->data;
    struct error err;

    refuse_unknown(seeker->names, ETIMEDOUT, &err);
    module_respond_error(seeker->rendezvous->module, held_request(seeker->held),
                         &err);
    remove_seeker(seeker);
}

int on_seek(void *self, struct msg *request, struct error *err)
{
    struct rendezvous *rendezvous = self;
    double timeout = 0;
    json_t *names;
    int wait = 0;

    if (msg_unpack(request, err, "{s:o s?i s?F}", "names", &names, "wait",
                   &wait, "timeout", &timeout) < 0)
        return -1;
    wait = MIN(wait, (int)json_array_size(names));
    if (count_found(rendezvous, names) >= MAX(wait, 1))
        return hand_over(rendezvous, request, names);
    if (wait <= 0)
        return refuse_unknown(names, ENOENT, err);

    struct seeker *seeker = xmalloc(sizeof(*seeker));
    *seeker = (struct seeker){
        rendezvous,
        module_hold(rendezvous->module, request, remove_seeker, seeker), names,
        wait};
    DL_APPEND(rendezvous->seekers, seeker);
    ev_timer_init(&seeker->timeout, on_timeout, timeout, 0);
    seeker->timeout.data = seeker;
    if (timeout > 0)
        ev_timer_start(module_loop(rendezvous->module), &seeker->timeout);
    return 0;
}

static void wake_seekers(struct rendezvous *rendezvous)
{
    struct seeker *seeker, *next;

    DL_FOREACH_SAFE (rendezvous->seekers, seeker, next) {
        if (count_found(rendezvous, seeker->names) < seeker->wait)
            continue;
        hand_over(rendezvous, held_request(seeker->held), seeker->names);
        remove_seeker(seeker);
    }
}

int on_publish(void *self, struct msg *request, struct error *err)
{
    struct rendezvous *rendezvous = self;
    struct name model = {0};
    const char *world, *text;
    json_t *names, *value;

    if (msg_unpack(request, err, "{s:s s:i s:o s?b s?b}", "world", &world,
                   "task", &model.task, "names", &names, "once", &model.once,
                   "lasting", &model.lasting) < 0 ||
        rendezvous_watch(rendezvous, world, err) < 0)
        return -1;
    json_object_foreach (names, text, value)
        if (find(rendezvous, text))
            return fail_code(err, EEXIST, "'%s' is already published", text);
    size_t bytes = blob_size(msg_text(request));
    if (rendezvous->name_bytes + bytes > NAMES_MAX_MIB << 20)
        return fail_code(err, ENOSPC,
                         "too much is published (the limit is %d MiB)",
                         NAMES_MAX_MIB);

    json_object_foreach (names, text, value) {
        struct name *name = xmalloc(sizeof(*name));
        *name = model;
        name->text = xstrdup(text);
        name->world = xstrdup(world);
        name->value = json_incref(value);
        name->bytes = bytes / json_object_size(names);
        rendezvous->name_bytes += name->bytes;
        HASH_ADD_STR(rendezvous->names, text, name);
    }
    wake_seekers(rendezvous);
    return module_respond(rendezvous->module, request, NULL);
}

int on_unpublish(void *self, struct msg *request, struct error *err)
{
    struct rendezvous *rendezvous = self;
    struct name *name, *next;
    json_t *names = NULL;
    const char *world;
    int task;

    if (msg_unpack(request, err, "{s:s s:i s?o}", "world", &world, "task",
                   &task, "names", &names) < 0)
        return -1;
    if (json_array_size(names) == 0) {
        HASH_ITER (hh, rendezvous->names, name, next)
            if (name->task == task && streq(name->world, world))
                remove_name(rendezvous, name);
    } else if (count_found(rendezvous, names) == 0) {
        return refuse_unknown(names, ENOENT, err);
    }
    for (size_t i = 0; i < json_array_size(names); i++)
        if ((name =
                 find(rendezvous, json_string_value(json_array_get(names, i)))))
            remove_name(rendezvous, name);
    return module_respond(rendezvous->module, request, NULL);
}
