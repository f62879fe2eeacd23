/* luaheap.h - memory for a Lua state that can be put back as it once was.
 *
 * Building a state takes longer than starting a task, and no job may see what
 * another did to one.  So the state is built once, in one block, and that block
 * is copied back for each job. */
#pragma once

#include <lua.h>
#include <stdbool.h>

/* There is one to a process. */
lua_State *luaheap_create_state(void);

/* Returns false if the state has outgrown the block. */
bool luaheap_save(void);

/* Closes the state, which runs its finalizers, and then revives it as it was
 * saved, at the same address. */
void luaheap_restore(lua_State *lua);
