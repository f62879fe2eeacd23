/* spawn.h - a client's request for a new group of processes. */
#pragma once

#include "common/base/env.h"
#include "common/base/error.h"
#include "common/pmi/line.h"

struct pmi_app {
    struct strv argv;
    int count;
    struct env info; /* MPI_Info pairs, such as wdir */
};

/* A zeroed one is empty and valid. */
struct pmi_spawn {
    struct pmi_app *apps; /* their ranks follow one another */
    size_t napps;
    struct env keys; /* for the children's store, before they start */
};

void pmi_spawn_clear(struct pmi_spawn *spawn);
#define auto_pmi_spawn pmi_spawn_clear

/* Fills an empty spawn from a request of PMI version 1 or 2.  It then has an
 * app or more, each with a command and a count above 0.  On failure it must
 * still be cleared. */
int pmi_spawn_decode(struct pmi_spawn *spawn, const struct pmi_line *request,
                     int version, struct error *err);
