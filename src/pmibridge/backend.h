/* backend.h - a launcher's library, reduced to what brokers need to meet. */
#pragma once

#include "common/base/error.h"

struct job_facts {
    int rank, size;
    int key_max, value_max; /* with a NUL */
};

struct backend {
    const char *name;
    const char *files[3]; /* to try, if the user names none */
    int (*open)(void *library, struct job_facts *facts, struct error *err);
    int (*put)(const char *key, const char *value, struct error *err);
    int (*barrier)(struct error *err);
    /* The caller frees it.  NULL if there is no such key. */
    char *(*get)(const char *key);
    int (*close)(struct error *err);
};

extern const struct backend pmix_backend, libpmi_backend, libpmi2_backend;

/* Loads the library at path, which may be NULL, and opens the backend. */
int backend_open(const struct backend *backend, const char *path,
                 struct job_facts *facts, struct error *err);

/* Sets the function pointer to the library's function of that name. */
int backend_find(void *library, const char *name, void *pointer,
                 struct error *err);

/* For a PMI-1 or PMI-2 function's result. */
int backend_check(int result, const char *function, struct error *err);
