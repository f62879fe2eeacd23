/* luaheap.h - memory for a Lua state that can be put back as it once was.
 *
 * Building a state takes longer than starting a task, and no job may see what
 * another did to one.  So the state is built once, in one block, and that block
 * is copied back for each job. */
#pragma once

#include <lua.h>
#include <stdbool.h>

#include "common/base/blob.h"

/* There is one to a process. */
lua_State *luaheap_create_state(void);

/* The state as it is; NULL if it has outgrown the block. */
struct blob *luaheap_save(void);

/* Revives the state as it was saved, at the same address.  If it has made
 * anything but plain memory meanwhile, or if `close` is set, it is closed
 * first, which runs its finalizers. */
void luaheap_restore(lua_State *lua, const struct blob *saved, bool close);
