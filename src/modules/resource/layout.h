/* layout.h - what the [resource] table says that the nodes have. */
#pragma once

#include "broker/module.h"
#include "modules/resource/fake.h"

/* What verification objects to. */
enum { VERIFY_MISSING = 1, VERIFY_EXTRA = 2 };

/* A zeroed one is empty and valid. */
struct layout {
    /* Every rank, with what is configured for it, which may be nothing. */
    struct rset nodes;
    struct fake fake;
    struct idset excluded; /* by name, or by being left out of the list */
    int verify_cores, verify_gpus;
    bool renamed;      /* the hosts' names are not the brokers' own */
    bool unrestricted; /* a broker's binding does not limit its node */
};

void layout_clear(struct layout *layout);
#define auto_layout layout_clear

/* Fills an empty layout.  On failure it must still be cleared. */
int layout_load(struct layout *layout, struct module *module,
                struct error *err);

/* Fails, saying what differs, if the hardware is not as configured. */
int layout_verify(const struct layout *layout, const struct rset_node *found,
                  struct error *err);
