#include "pmibridge/backend.h"

#include <dlfcn.h>
#include <string.h>

/* These libraries load plugins that need their symbols. */
static void *load(const char *file, struct error *err)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_GLOBAL);
    return library ? library : fail_null(err, "%s", dlerror());
}

int backend_open(const struct backend *backend, const char *path,
                 struct job_facts *facts, struct error *err)
{
    void *library = load(path ? path : backend->files[0], err);

    for (size_t i = 1; !library && !path && backend->files[i]; i++)
        library = load(backend->files[i], NULL);
    if (!library || backend->open(library, facts, err) < 0)
        return -1;
    if (facts->rank < 0 || facts->rank >= facts->size)
        return fail(err, "the library says that this is task %d of %d",
                    facts->rank, facts->size);
    return 0;
}

int backend_find(void *library, const char *name, void *pointer,
                 struct error *err)
{
    void *function = dlsym(library, name);

    memcpy(pointer, &function, sizeof(function));
    return function ? 0 : fail(err, "%s", dlerror());
}

int backend_check(int result, const char *function, struct error *err)
{
    return result == 0 ? 0 : fail(err, "%s failed with %d", function, result);
}
