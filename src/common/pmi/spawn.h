/* spawn.h - a client's request for a new group of processes. */
#pragma once

#include "common/base/env.h"

struct pmi_app {
    struct strv argv;
    int count;
    struct env info; /* MPI_Info pairs, such as wdir */
};

struct pmi_spawn {
    struct pmi_app *apps; /* their ranks follow one another */
    size_t napps;
    struct env keys; /* for the children's store, before they start */
};
