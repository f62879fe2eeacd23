#include "common/base/blob.h"

#include <string.h>

#include "common/base/alloc.h"

struct blob *blob_create(const void *data, size_t size)
{
    struct blob *blob = xmalloc(sizeof(*blob) + size + 1);

    atomic_init(&blob->references, 1);
    blob->size = size;
    if (data)
        memcpy(blob->data, data, size);
    blob->data[size] = '\0';
    return blob;
}

struct blob *blob_ref(struct blob *blob)
{
    if (blob)
        atomic_fetch_add(&blob->references, 1);
    return blob;
}

void blob_unref(struct blob *blob)
{
    if (blob && atomic_fetch_sub(&blob->references, 1) == 1)
        free(blob);
}
