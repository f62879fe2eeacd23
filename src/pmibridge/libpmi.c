/* libpmi.c - a library with the PMI-1 API. */
#include "common/base/alloc.h"
#include "pmibridge/backend.h"

static struct {
    int (*Init)(int *spawned);
    int (*Finalize)(void);
    int (*Get_rank)(int *rank);
    int (*Get_size)(int *size);
    int (*Barrier)(void);
    int (*KVS_Get_name_length_max)(int *length);
    int (*KVS_Get_key_length_max)(int *length);
    int (*KVS_Get_value_length_max)(int *length);
    int (*KVS_Get_my_name)(char *name, int length);
    int (*KVS_Put)(const char *name, const char *key, const char *value);
    int (*KVS_Commit)(const char *name);
    int (*KVS_Get)(const char *name, const char *key, char *value, int length);
} pmi;

static char *kvsname;
static int value_max;

/* Each is true if it fails. */
#define FIND(name) (backend_find(library, "PMI_" #name, &pmi.name, err) < 0)
#define CALL(name, ...)                                                        \
    (backend_check(pmi.name(__VA_ARGS__), "PMI_" #name, err) < 0)

static int open_pmi(void *library, struct job_facts *facts, struct error *err)
{
    int spawned, name_max;

    if (FIND(Init) || FIND(Finalize) || FIND(Get_rank) || FIND(Get_size) ||
        FIND(Barrier) || FIND(KVS_Get_name_length_max) ||
        FIND(KVS_Get_key_length_max) || FIND(KVS_Get_value_length_max) ||
        FIND(KVS_Get_my_name) || FIND(KVS_Put) || FIND(KVS_Commit) ||
        FIND(KVS_Get))
        return -1;
    if (CALL(Init, &spawned) || CALL(Get_rank, &facts->rank) ||
        CALL(Get_size, &facts->size) ||
        CALL(KVS_Get_name_length_max, &name_max) ||
        CALL(KVS_Get_key_length_max, &facts->key_max) ||
        CALL(KVS_Get_value_length_max, &facts->value_max))
        return -1;
    value_max = facts->value_max;
    kvsname = xcalloc(name_max + 1, 1);
    return CALL(KVS_Get_my_name, kvsname, name_max) ? -1 : 0;
}

static int put(const char *key, const char *value, struct error *err)
{
    return CALL(KVS_Put, kvsname, key, value) ? -1 : 0;
}

static int barrier(struct error *err)
{
    return CALL(KVS_Commit, kvsname) || CALL(Barrier) ? -1 : 0;
}

static char *get(const char *key)
{
    AUTO(free) char *value = xcalloc(value_max + 1, 1);

    return pmi.KVS_Get(kvsname, key, value, value_max) == 0 ? STEAL(value)
                                                            : NULL;
}

static int close_pmi(struct error *err)
{
    return CALL(Finalize) ? -1 : 0;
}

const struct backend libpmi_backend = {
    "libpmi", {"libpmi.so.0", "libpmi.so"}, open_pmi, put, barrier, get,
    close_pmi};
