/* broker.h - the parts of a broker, for each other and not for modules. */
#pragma once

#include "broker/module.h"
#include "common/base/env.h"
#include "common/format/config.h"

struct broker {
    struct ev_loop *loop;
    struct children *children;
    uint32_t rank, size, userid;
    struct env attrs;
    struct env assigned; /* those of attrs that the user set */
    struct config config;
    struct strv config_updates; /* from --conf */
    bool config_is_parents;     /* its path is the enclosing instance's too */
    char *const *command;       /* the initial program; empty for a shell */
    bool on_its_own; /* no launcher started it: a person did, or systemd */
    bool stranded, restarting; /* see lifecycle_strand */

    struct ssh *ssh; /* NULL unless `flux start --hosts` started it */
    struct rundir *rundir;
    struct router *router;
    struct host *host;
    struct log *log;
    struct local *local;
    struct overlay *overlay;
    struct lifecycle *lifecycle;
    struct parent *parent; /* NULL unless the instance is nested */
};

/* For the broker's own services, which are modules too. */
struct broker *module_broker(struct module *module);
