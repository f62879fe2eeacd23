/* alone.c - with no launcher, a broker is an instance of one. */
#include "broker/boot/boot.h"
#include "broker/overlay/overlay.h"

static int join(struct broker *broker, struct error *err)
{
    env_set(&broker->attrs, "hostlist", env_get(&broker->attrs, "hostname"));
    env_set(&broker->attrs, "broker.mapping", "[[0,1,1,1]]");
    return overlay_create(broker, 0, 1, err);
}

const struct boot_method boot_alone = {"single", NULL, join};
