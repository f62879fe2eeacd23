#include "modules/rendezvous/rendezvous.h"

#include "common/base/alloc.h"
#include "common/message/exec.h"

struct world {
    struct rendezvous *rendezvous;
    char *name;
    struct call *awaiting_end;
    UT_hash_handle hh;
};

static void destroy_world(struct world *world)
{
    HASH_DEL(world->rendezvous->worlds, world);
    call_cancel(world->awaiting_end);
    free(world->name);
    free(world);
}

static void on_ended(void *arg, struct msg *response)
{
    struct world *world = arg;

    world->awaiting_end = NULL;
    names_forget(world->rendezvous, world->name);
    meetings_call_off(world->rendezvous, world->name);
    destroy_world(world);
}

int rendezvous_watch(struct rendezvous *rendezvous, const char *name,
                     struct error *err)
{
    struct exec_key key;
    struct world *world;

    HASH_FIND_STR(rendezvous->worlds, name, world);
    if (world)
        return 0;
    if (exec_name_decode(name, &key, &(int){0}, err) < 0)
        return -1;
    world = xmalloc(sizeof(*world));
    *world = (struct world){rendezvous, xstrdup(name)};
    HASH_ADD_STR(rendezvous->worlds, name, world);
    world->awaiting_end =
        module_call(rendezvous->module,
                    exec_request(0, "job-exec.await-end", key,
                                 xpack("{s:s}", "name", name)),
                    on_ended, world);
    return 0;
}

static void *load(struct module *module, struct error *err)
{
    struct rendezvous *rendezvous = xmalloc(sizeof(*rendezvous));

    *rendezvous = (struct rendezvous){module};
    return rendezvous;
}

/* Seekers and meetings went with their held requests. */
static void unload(void *self)
{
    struct rendezvous *rendezvous = self;

    names_forget(rendezvous, NULL);
    while (rendezvous->worlds)
        destroy_world(rendezvous->worlds);
    free(rendezvous);
}

const struct module_type rendezvous_module = {
    .name = "rendezvous",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .handlers =
        (const struct handler[]){
            {"rendezvous.publish", on_publish},
            {"rendezvous.unpublish", on_unpublish},
            {"rendezvous.lookup", on_seek},
            {"rendezvous.meet", on_meet},
            {0},
        },
};
