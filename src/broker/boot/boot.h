/* boot.h - how a broker learns its rank, and finds its parent and children. */
#pragma once

#include "broker/broker.h"

struct boot_method {
    const char *name;
    /* Whether the environment says that we were started this way. */
    bool (*applies)(void);
    /* Makes broker->overlay with overlay_create, and links it up.  On rank 0 it
     * also sets the attributes "hostlist" and "broker.mapping". */
    int (*join)(struct broker *broker, struct error *err);
};

extern const struct boot_method boot_alone; /* for others to fall back on */

/* Reads the configuration, and joins: over ssh if `flux start --hosts` started
 * us, by [bootstrap] if that lists hosts, or else by one of the methods. */
int boot_join(struct broker *broker, struct error *err);

/* Sets "hostlist" and "broker.mapping" from each rank's host name, and a text
 * that is the same for the ranks of one machine. */
void boot_set_hosts(struct broker *broker, const struct strv *names,
                    const struct strv *machines);
