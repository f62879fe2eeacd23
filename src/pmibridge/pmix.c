/* pmix.c - libpmix, as a client. */
#include <pmix.h>

#include "common/base/alloc.h"
#include "pmibridge/backend.h"

/* PMIx itself has no limit. */
enum { VALUE_MAX = 1024 };

static struct {
    __typeof__(PMIx_Init) *Init;
    __typeof__(PMIx_Finalize) *Finalize;
    __typeof__(PMIx_Put) *Put;
    __typeof__(PMIx_Commit) *Commit;
    __typeof__(PMIx_Fence) *Fence;
    __typeof__(PMIx_Get) *Get;
    __typeof__(PMIx_Value_destruct) *Value_destruct;
    __typeof__(PMIx_Error_string) *Error_string;
} pmix;

static pmix_proc_t self;

static int check(pmix_status_t status, const char *function, struct error *err)
{
    if (status == PMIX_SUCCESS)
        return 0;
    return fail(err, "%s: %s", function, pmix.Error_string(status));
}

/* Each is true if it fails. */
#define FIND(name) (backend_find(library, "PMIx_" #name, &pmix.name, err) < 0)
#define CALL(name, ...) (check(pmix.name(__VA_ARGS__), "PMIx_" #name, err) < 0)

static void destroy_value(pmix_value_t *value)
{
    pmix.Value_destruct(value);
    free(value);
}
DEFINE_AUTO(value, pmix_value_t *, destroy_value)

static pmix_proc_t task(pmix_rank_t rank)
{
    pmix_proc_t proc = self;

    proc.rank = rank;
    return proc;
}

static int open_pmix(void *library, struct job_facts *facts, struct error *err)
{
    AUTO(value) pmix_value_t *size = NULL;

    if (FIND(Init) || FIND(Finalize) || FIND(Put) || FIND(Commit) ||
        FIND(Fence) || FIND(Get) || FIND(Value_destruct) ||
        FIND(Error_string) || CALL(Init, &self, NULL, 0))
        return -1;
    pmix_proc_t job = task(PMIX_RANK_WILDCARD);
    if (CALL(Get, &job, PMIX_JOB_SIZE, NULL, 0, &size))
        return -1;
    *facts = (struct job_facts){(int)self.rank, (int)size->data.uint32,
                                PMIX_MAX_KEYLEN, VALUE_MAX};
    return 0;
}

static int put(const char *key, const char *text, struct error *err)
{
    pmix_value_t value = {.type = PMIX_STRING, .data.string = (char *)text};

    return CALL(Put, PMIX_GLOBAL, key, &value) ? -1 : 0;
}

static int barrier(struct error *err)
{
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                           .value = {.type = PMIX_BOOL, .data.flag = true}};

    return CALL(Commit) || CALL(Fence, NULL, 0, &collect, 1) ? -1 : 0;
}

/* PMIx must be told who put a key, and slices.h starts each key with that. */
static char *get(const char *key)
{
    AUTO(value) pmix_value_t *value = NULL;
    char *end;
    pmix_proc_t owner = task(strtoul(key, &end, 10));

    if (end == key || pmix.Get(&owner, key, NULL, 0, &value) != PMIX_SUCCESS)
        return NULL;
    return value->type == PMIX_STRING ? xstrdup(value->data.string) : NULL;
}

static int close_pmix(struct error *err)
{
    return CALL(Finalize, NULL, 0) ? -1 : 0;
}

const struct backend pmix_backend = {
    "pmix",    {LIBPMIX, "libpmix.so.2"}, open_pmix, put, barrier, get,
    close_pmix};
