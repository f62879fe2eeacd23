/* install.h - where the other parts of Efflux are.
 *
 * They are found from the running program, so that it works in the build tree
 * and in an installed tree that has been moved. */
#pragma once

#include "common/base/env.h"

/* The flux-core release whose commands and protocols we provide. */
#define FLUX_COMPATIBLE_VERSION "0.88.0"

enum install_part {
    INSTALL_FLUX,
    INSTALL_ARCHIVER,
    INSTALL_BROKER,
    INSTALL_CONFIG_READER,
    INSTALL_SYSTEM_CONFIG,
    INSTALL_SHELL,
    INSTALL_TOP,
    INSTALL_TOPOLOGY,
    INSTALL_YAML,
    INSTALL_PMI_BRIDGE,
    INSTALL_INITRC,
    INSTALL_LIBPMI,
    INSTALL_MANUAL, /* the folder of the manual pages */
    INSTALL_PYTHON, /* the folder to put on PYTHONPATH */
};

/* Returns an absolute path, which the caller frees. */
char *install_path(enum install_part part);

/* Sees that "flux" means this one, wherever it is installed. */
void install_put_on_path(struct env *env);

/* The same for Python's "import flux". */
void install_put_on_python_path(struct env *env);
