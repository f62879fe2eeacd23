/* scratch.h - a temporary working folder for a group of tests. */
#pragma once

#include "check.h"

#include "common/base/files.h"

static inline int scratch_enter(void **state)
{
    char *path = *state = files_make_temp_dir(NULL);
    return path ? chdir(path) : -1;
}

static inline int scratch_leave(void **state)
{
    AUTO(free) char *path = *state;
    int result = chdir("/");

    files_remove_tree(path);
    return result;
}

static inline void write_bytes(const char *path, const char *data, size_t size)
{
    AUTO(file) FILE *file = fopen(path, "we");
    assert_int_equal(file ? fwrite(data, 1, size, file) : SIZE_MAX, size);
}

static inline void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}
