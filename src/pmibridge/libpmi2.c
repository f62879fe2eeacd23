/* libpmi2.c - a library with the PMI-2 API. */
#include "common/base/alloc.h"
#include "pmibridge/backend.h"

/* The API fixes these. */
enum { KEY_MAX = 64, VALUE_MAX = 1024, ANY_RANK = -1 };

static struct {
    int (*Init)(int *spawned, int *size, int *rank, int *appnum);
    int (*Finalize)(void);
    int (*Job_GetId)(char *id, int size);
    int (*KVS_Put)(const char *key, const char *value);
    int (*KVS_Fence)(void);
    int (*KVS_Get)(const char *id, int rank, const char *key, char *value,
                   int size, int *length);
} pmi;

static char job_id[VALUE_MAX];

/* Each is true if it fails. */
#define FIND(name) (backend_find(library, "PMI2_" #name, &pmi.name, err) < 0)
#define CALL(name, ...)                                                        \
    (backend_check(pmi.name(__VA_ARGS__), "PMI2_" #name, err) < 0)

static int open_pmi(void *library, struct job_facts *facts, struct error *err)
{
    int spawned, appnum;

    facts->key_max = KEY_MAX;
    facts->value_max = VALUE_MAX;
    if (FIND(Init) || FIND(Finalize) || FIND(Job_GetId) || FIND(KVS_Put) ||
        FIND(KVS_Fence) || FIND(KVS_Get) ||
        CALL(Init, &spawned, &facts->size, &facts->rank, &appnum))
        return -1;
    /* With no launcher, Slurm's says 1, and then has nobody to ask. */
    return facts->size > 1 && CALL(Job_GetId, job_id, sizeof(job_id)) ? -1 : 0;
}

static int put(const char *key, const char *value, struct error *err)
{
    return CALL(KVS_Put, key, value) ? -1 : 0;
}

static int barrier(struct error *err)
{
    return CALL(KVS_Fence) ? -1 : 0;
}

static char *get(const char *key)
{
    char value[VALUE_MAX + 1] = "";
    int length;

    if (!*job_id ||
        pmi.KVS_Get(job_id, ANY_RANK, key, value, VALUE_MAX, &length) != 0)
        return NULL;
    return xstrdup(value);
}

static int close_pmi(struct error *err)
{
    return CALL(Finalize) ? -1 : 0;
}

const struct backend libpmi2_backend = {
    "libpmi2", {"libpmi2.so.0", "libpmi2.so"}, open_pmi, put, barrier, get,
    close_pmi};
