#include "shell/plugins/pmix/library.h"

#include <dlfcn.h>
#include <pthread.h>

#include "common/base/text.h"

struct libpmix libpmix;

static struct {
    pthread_mutex_t lock;
    struct ev_loop *loop;
    ev_async wake;
} turns = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

static void release(struct ev_loop *loop)
{
    pthread_mutex_unlock(&turns.lock);
}

static void acquire(struct ev_loop *loop)
{
    pthread_mutex_lock(&turns.lock);
}

static void on_wake(struct ev_loop *loop, ev_async *wake, int events)
{
}

/* The library may call back on the very thread that called it. */
bool turn_take(void)
{
    return pthread_mutex_lock(&turns.lock) == 0;
}

void turn_end(const bool *taken)
{
    if (!*taken)
        return;
    ev_async_send(turns.loop, &turns.wake);
    pthread_mutex_unlock(&turns.lock);
}

int library_load(struct ev_loop *loop, struct error *err)
{
    /* Globally, for the sake of its own plugins. */
    void *handle = dlopen(LIBPMIX, RTLD_LAZY | RTLD_GLOBAL);

    if (!handle)
        return fail(err, "%s", dlerror());
#define FIND(name)                                                             \
    if (!(libpmix.name = dlsym(handle, "PMIx_" #name)))                        \
        return fail(err, "%s", dlerror());
    LIBRARY_FUNCTIONS(FIND)

    turns.loop = loop;
    acquire(loop);
    ev_async_init(&turns.wake, on_wake);
    ev_async_start(loop, &turns.wake);
    ev_set_loop_release_cb(loop, release, acquire);
    return 0;
}

int library_check(pmix_status_t status, const char *what, struct error *err)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return 0;
    return fail(err, "%s: %s", what, libpmix.Error_string(status));
}

pmix_status_t library_status(int errnum)
{
    switch (errnum) {
    case 0:
        return PMIX_SUCCESS;
    case ENOENT:
        return PMIX_ERR_NOT_FOUND;
    case EEXIST:
        return PMIX_ERR_DUPLICATE_KEY;
    case ETIMEDOUT:
        return PMIX_ERR_TIMEOUT;
    case ENOSPC:
        return PMIX_ERR_OUT_OF_RESOURCE;
    case ESRCH:
    case EHOSTUNREACH:
        return PMIX_ERR_UNREACH;
    case EINVAL:
        return PMIX_ERR_BAD_PARAM;
    default:
        return PMIX_ERROR;
    }
}

struct infos *infos_create(void)
{
    return libpmix.Info_list_start();
}

void infos_add(struct infos *infos, const char *key, const void *value,
               pmix_data_type_t type)
{
    libpmix.Info_list_add(infos, key, value, type);
}

void infos_add_u32(struct infos *infos, const char *key, uint32_t value)
{
    infos_add(infos, key, &value, PMIX_UINT32);
}

pmix_data_array_t infos_finish(struct infos *infos)
{
    pmix_data_array_t array = {0};

    libpmix.Info_list_convert(infos, &array);
    libpmix.Info_list_release(infos);
    return array;
}

void infos_nest(struct infos *infos, const char *key, struct infos *inner)
{
    pmix_data_array_t array = infos_finish(inner);

    infos_add(infos, key, &array, PMIX_DATA_ARRAY);
    libpmix.Data_array_destruct(&array);
}

const pmix_value_t *info_find(const pmix_info_t *info, size_t count,
                              const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (streq(info[i].key, key))
            return &info[i].value;
    return NULL;
}

int info_number(const pmix_info_t *info, size_t count, const char *key,
                int fallback)
{
    const pmix_value_t *value = info_find(info, count, key);
    pmix_status_t status;
    int number = 0;

    if (!value)
        return fallback;
    if (value->type == PMIX_UNDEF || value->type == PMIX_BOOL)
        return value->type == PMIX_UNDEF || value->data.flag;
    if (value->type == PMIX_PERSIST)
        return value->data.persist;
    PMIX_VALUE_GET_NUMBER(status, value, number, int);
    return status == PMIX_SUCCESS ? number : fallback;
}
