/* luacache.h - Lua files, compiled once for all the jobs of a shell.
 *
 * Reading and parsing a site's files would be much of the cost of a short job.
 * The code is kept outside the Lua state, which each job gets afresh, and is
 * good for as long as stat(2) shows no change to its file. */
#pragma once

#include <lua.h>
#include <stdbool.h>

#include "common/base/buffer.h"

/* Pushes the file as a function, or raises.  Returns whether it had to be
 * compiled. */
bool luacache_load(lua_State *lua, const char *path);

/* Pushes a list of the paths that match.  It too is kept, if only the last part
 * of the pattern has wildcards, until the folder changes. */
void luacache_glob(lua_State *lua, const char *pattern);

/* Whether a file has been compiled since luacache_preload. */
bool luacache_has_news(void);

/* Leaves each file as a function in the state, where luacache_load finds it
 * ready.  That is for a state which is about to be saved (luaheap.h). */
void luacache_preload(lua_State *lua);

/* Replaces code with that of the function on top of the stack. */
void luacache_dump(lua_State *lua, struct buffer *code);
