/* blob.h - immutable bytes with a reference count.  Threads may share one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "common/base/auto.h"

struct blob {
    atomic_int references;
    size_t size;
    char data[]; /* followed by a NUL that size does not count */
};

/* Copies data.  If that is NULL, the caller fills the blob before sharing. */
struct blob *blob_create(const void *data, size_t size);

/* Both accept NULL. */
struct blob *blob_ref(struct blob *blob);
void blob_unref(struct blob *blob);
DEFINE_AUTO(blob, struct blob *, blob_unref)

static inline size_t blob_size(const struct blob *blob)
{
    return blob ? blob->size : 0;
}

static inline const char *blob_data(const struct blob *blob)
{
    return blob ? blob->data : "";
}

static inline bool blob_equal(const struct blob *a, const struct blob *b)
{
    return blob_size(a) == blob_size(b) &&
           memcmp(blob_data(a), blob_data(b), blob_size(a)) == 0;
}
