/* overview.h - the instance at a glance, for a display that stays current. */
#pragma once

#include "broker/module.h"

struct jobs;

/* A zeroed one is valid. */
struct overview {
    json_int_t version;
    struct onlooker *onlookers; /* who wait for the next */
};

/* Something that an overview or the job counts show has changed. */
void overview_outdate(struct jobs *jobs);
