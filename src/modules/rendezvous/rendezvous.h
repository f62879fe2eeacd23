/* rendezvous.h - the parts of the module where jobs find each other.
 *
 * Its clients are job shells, which speak for a "world": the tasks of one step,
 * known by its name.  What a world has begun ends with it. */
#pragma once

#include <uthash.h>

#include "broker/module.h"

struct rendezvous {
    struct module *module;
    struct world *worlds;
    struct name *names;
    size_t name_bytes;
    struct seeker *seekers;
    struct meeting *meetings;
};

/* Has the two functions below called once the world is not running. */
int rendezvous_watch(struct rendezvous *rendezvous, const char *world,
                     struct error *err);

/* With NULL, it forgets those that outlast their worlds too. */
void names_forget(struct rendezvous *rendezvous, const char *world);
void meetings_call_off(struct rendezvous *rendezvous, const char *world);

handler_fn on_publish, on_unpublish, on_seek, on_meet;
