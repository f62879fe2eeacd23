#include "shell/plugins/luaheap.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* Nothing in the block is ever reused; once it is full, malloc takes over. */
static struct {
    alignas(max_align_t) char block[256 << 10];
    size_t used;
    bool overflowed;
    bool has_userdata; /* such as an open file, since it was saved */
} heap;

static bool in_block(const void *p)
{
    return (uintptr_t)p - (uintptr_t)heap.block < sizeof(heap.block);
}

static void *take(size_t size)
{
    if (size > sizeof(heap.block) - heap.used) {
        heap.overflowed = true;
        return malloc(size);
    }
    void *p = heap.block + heap.used;
    heap.used += roundup(size, alignof(max_align_t));
    return p;
}

static void *allocate(void *unused, void *old, size_t old_size, size_t size)
{
    if (old && !in_block(old)) {
        if (size > 0)
            return realloc(old, size);
        free(old);
    }
    if (size == 0)
        return NULL;
    if (!old && old_size == LUA_TUSERDATA) /* then old_size is the type */
        heap.has_userdata = true;
    void *p = take(size);
    return p && old ? memcpy(p, old, MIN(old_size, size)) : p;
}

lua_State *luaheap_create_state(void)
{
    return lua_newstate(allocate, NULL);
}

struct blob *luaheap_save(void)
{
    heap.has_userdata = false;
    return heap.overflowed ? NULL : blob_create(heap.block, heap.used);
}

void luaheap_restore(lua_State *lua, const struct blob *saved, bool close)
{
    if (close || heap.overflowed || heap.has_userdata)
        lua_close(lua);
    heap.overflowed = heap.has_userdata = false;
    heap.used = saved->size;
    memcpy(heap.block, saved->data, heap.used);
}
